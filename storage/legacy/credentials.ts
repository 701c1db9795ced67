import type { Connection } from "../sqlite.ts";
import { columnsOf, type Layout, readCopy, versionOf } from "./database-copy.ts";
import { AGENT_VERSIONS, EARLY_SHARED, SHARED_VERSIONS } from "./versions.ts";

/** The JSON of a set of auth profiles, and of the order in which they are tried. */
export interface ProfileRows {
  profiles?: string;
  state?: string;
}

export interface StoredSecret {
  name: string;
  value: string;
  /** It belongs to one person who signed in to OpenClaw, and not to the gateway. */
  isPersonal: 0 | 1;
}

const MACHINE_STATE = { config_machine_state: ["state_key", "value_json"] };

const SHARED: Layout = {
  versions: SHARED_VERSIONS,
  tables: (version) => (version === EARLY_SHARED ? {} : MACHINE_STATE),
};

const AGENT: Layout = {
  versions: AGENT_VERSIONS,
  tables: () => ({ auth_profile_store: ["store_key", "store_json"], auth_profile_state: ["state_key", "state_json"] }),
};

const textOf = (db: Connection, sql: string): string | undefined => db.prepare<[], string>(sql).pluck().get();

/** OpenClaw may leave this table out until the first secret is stored. */
function secretsIn(db: Connection): StoredSecret[] {
  if (columnsOf(db, "secret_store_entries").length === 0) return [];
  const sql = `SELECT name, value, scope_kind <> 'team' AS isPersonal FROM secret_store_entries
               WHERE deleted_at_ms IS NULL ORDER BY name`;
  return db.prepare<[], StoredSecret>(sql).all();
}

export function readSharedCredentials(file: string, dir: string): Promise<ProfileRows & { secrets: StoredSecret[] }> {
  return readCopy({ file, layout: SHARED, dir }, (db) => {
    if (versionOf(db) === EARLY_SHARED) return { secrets: [] };
    return {
      profiles: textOf(db, "SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'"),
      state: textOf(db, "SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.state'"),
      secrets: secretsIn(db),
    };
  });
}

export function readAgentCredentials(file: string, dir: string): Promise<ProfileRows> {
  return readCopy({ file, layout: AGENT, dir }, (db) => ({
    profiles: textOf(db, "SELECT store_json FROM auth_profile_store WHERE store_key = 'primary'"),
    state: textOf(db, "SELECT state_json FROM auth_profile_state WHERE state_key = 'primary'"),
  }));
}
