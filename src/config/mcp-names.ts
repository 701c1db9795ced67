import { createHash } from "node:crypto";

// What every provider accepts.
const LONGEST_NAME = 64;
const UNSAFE = /[^A-Za-z0-9_-]/gu;

/** The prefix of each server's tools. It depends only on the config, never on which servers are up. */
export function serverPrefixes(servers: readonly string[]): Map<string, string> {
  return uniqueNames(servers, (server) => {
    const safe = server.replace(UNSAFE, "-");
    return /^[A-Za-z]/.test(safe) ? safe : `mcp-${safe}`;
  });
}

/** Maps each `<prefix>__<tool>` to the name that models and tool policy know it by. */
export function exposedNames(qualified: readonly string[]): Map<string, string> {
  return uniqueNames(qualified, (name) => name.replace(UNSAFE, "-"));
}

/** Among names that clash, one that needed no change keeps its spelling. The others end in a hash of theirs. */
function uniqueNames(originals: readonly string[], makeSafe: (name: string) => string): Map<string, string> {
  const uses = new Map<string, number>();
  for (const safe of originals.map(makeSafe)) uses.set(safe, (uses.get(safe) ?? 0) + 1);
  return new Map(
    originals.map((original) => {
      const safe = makeSafe(original);
      const isFree = safe === original || uses.get(safe) === 1;
      return [original, isFree && safe.length <= LONGEST_NAME ? safe : withHash(safe, original)];
    }),
  );
}

function withHash(safe: string, original: string): string {
  const suffix = `-${createHash("sha256").update(original).digest("hex").slice(0, 8)}`;
  return safe.slice(0, LONGEST_NAME - suffix.length) + suffix;
}
