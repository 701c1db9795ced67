const TOKEN = "[*_`]{0,3}(?<![\\p{L}\\d])HEARTBEAT_OK(?![\\p{L}\\d])[*_`]{0,3}";
const AT_START = new RegExp(`^${TOKEN}[.!,:;]*\\s*(?:[-–—]\\s+)?`, "u");
const AT_END = new RegExp(`${TOKEN}[.!]{0,3}$`, "u");

const EITHER_TOKEN = "(?<![\\p{L}\\d])(?:HEARTBEAT\\\\?_OK|NO\\\\?_REPLY)(?![\\p{L}\\d])";
/** Models put quotes, brackets, fences, tags and emoji around a token. */
const NO_WORDS = "(?:</?[a-z]+>|[^\\p{L}\\d]){0,20}";
const OPENS = new RegExp(`^${NO_WORDS}${EITHER_TOKEN}${NO_WORDS}`, "u");
const CLOSES = new RegExp(`${EITHER_TOKEN}${NO_WORDS}$`, "u");

/** Beside the token, a heartbeat's answer of up to this length is only a remark on it. */
const LONGEST_REMARK = 300;

export const endsInToken = (text: string): boolean => CLOSES.test(text);

/**
 * A reply without the `HEARTBEAT_OK` at its start or end. Empty if it was an all-clear. `hadToken` says that a
 * `NO_REPLY` has been taken from its end already.
 */
export function withoutAllClear(text: string, isHeartbeat: boolean, hadToken = false): string {
  const remark = text.replace(OPENS, "").replace(CLOSES, "");
  const isAllClear = (hadToken || remark !== text) && remark.trim().length <= (isHeartbeat ? LONGEST_REMARK : 0);
  return isAllClear ? "" : text.replace(AT_START, "").replace(AT_END, "").trim();
}
