import { resolve } from "node:path";

/** What every start of a gateway loads. */
export const START_CHUNKS = ["main", "core", "gateway"];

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
    { name: "main", tags: ["$initial"], priority: 1 },
    { name, debugName: "gateway", includeDependenciesRecursively: false },
  ];
}
