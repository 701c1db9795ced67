import { join } from "node:path";
import { PRIVATE_FILES } from "../../config/workspace-files.ts";
import { statsOf } from "./disk.ts";

export const HOW_TO_OWN = 'Name yourself in commands.ownerAllowFrom, as "<channel>:<your ID>".';

/** For an installation that has no owner. Nothing if the workspace holds no memory. */
export function unownedMemory(dir: string): string | undefined {
  const unused = [...PRIVATE_FILES, "memory"].filter((name) => statsOf(join(dir, name)));
  if (unused.length === 0) return undefined;
  return `No chat but WebChat gets the memory in ${dir} (${unused.join(", ")}), because it is for owners and nobody is one. ${HOW_TO_OWN}`;
}
