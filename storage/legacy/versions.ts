// The values of `user_version` in OpenClaw's releases. Those in between were only in betas, or never published.
//
// | Release                | Agent | Shared |
// | 2026.6.1 to 2026.7.35  | 1     | 1      |
// | 2026.8.1 to 2026.9.2   | 19    | 15     |
// | 2026.9.3               | 19    | 16     |
// | 2026.9.4               | 19    | 17     |
// | 2026.9.5               | 21    | 17     |
// | 2026.9.6               | 23    | 18     |

export const AGENT_VERSIONS = [1, 19, 21, 23];
export const SHARED_VERSIONS = [1, 15, 16, 17, 18];
export const LATEST_RELEASE = "2026.9.6";

/** Before this version an agent's database held no sessions: they were in `sessions.json`. */
export const FIRST_WITH_SESSIONS = 4;
export const FIRST_WITH_ZSTD = 23;
/** This shared database has jobs and cursors, but no keys. Its tables for pairing are unused, as that is still in files. */
export const EARLY_SHARED = 1;
