import { readMembership } from "../../storage/replica/membership.ts";

// What the host that last used a state directory has made of it, for commands that work without one.

/** Whether its databases are all that is stored. Otherwise they are a copy, which may be old or a part. */
export const isOriginal = (stateDir: string): boolean => readMembership(stateDir) === undefined;

export const NO_IMPORT_INTO_COPY =
  "Nothing can be imported into a copy of a cluster's data. Sessions have to be imported before the move: see docs/cluster.md.";
