import { resolve } from "node:path";

/** A gateway loads these on demand before its first reply: its port, its channels and its model's API. */
const BEFORE_A_REPLY = /\/(?:server\/server|channels\/\w+\/adapter|models\/apis\/[\w-]+)\.ts$/;
/** The largest platform libraries are mostly unused, and their bytecode would only take memory. */
const MOST_CACHED_CHARACTERS = 400_000;
const GROUPS = ["program", "core", "gateway"];

/** All the modules that `links` leads to from `start`, with `start`. */
function reachable(start, links) {
  const found = new Set(start);
  for (const id of found) for (const next of links(id)) found.add(next);
  return found;
}

/**
 * Left alone, the bundler would cut what every gateway loads into a hundred files, by the commands that share each
 * module. These groups make it three: the command line, what needs no SQLite, and the rest. So `init` and `chat` still
 * work where SQLite is missing.
 */
export function startGroups() {
  let gateway, withSqlite;
  function name(id, graph) {
    gateway ??= reachable(
      [resolve("src/cli/commands/gateway.ts")],
      (one) => graph.getModuleInfo(one)?.importedIds ?? [],
    );
    withSqlite ??= reachable([resolve("storage/sqlite.ts")], (one) => graph.getModuleInfo(one).importers);
    if (!gateway.has(id)) return null;
    return withSqlite.has(id) ? "gateway" : "core";
  }
  return [
    { name: "program", tags: ["$initial"], test: (id) => id !== resolve("src/cli/main.ts"), priority: 1 },
    { name, debugName: "gateway", includeDependenciesRecursively: false },
  ];
}

/** The files of the chunks that are worth a code cache. */
export function filesToCache(chunks) {
  const byFile = new Map(chunks.map((chunk) => [chunk.fileName, chunk]));
  const isNeeded = ({ moduleIds }) => moduleIds.some((id) => BEFORE_A_REPLY.test(id.replaceAll("\\", "/")));
  const needed = reachable(chunks.filter(isNeeded), ({ imports }) => imports.flatMap((file) => byFile.get(file) ?? []));
  return chunks
    .filter((chunk) => GROUPS.includes(chunk.name) || (needed.has(chunk) && chunk.code.length < MOST_CACHED_CHARACTERS))
    .map(({ fileName }) => fileName);
}
