// A lint rule: a room of src/ imports only rooms on floors below its own, so no circle can form among them.
import { dirname, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";

const SOURCE = fileURLToPath(new URL("../src", import.meta.url));

/** From the top down. A room is a folder or a file of src/. */
const FLOORS = [
  // Ways in
  "index.ts cli",
  "embed.ts testing",
  "serve.ts doctor library",
  "hosts.ts",
  "server legacy migration installation.ts",
  // Wiring
  "gateway.ts plugins.ts network.ts warnings.ts",
  // Hosts
  "cluster",
  "host",
  // Stages
  "operator",
  "schedules",
  "inbound",
  "agent",
  "outbound",
  "connections",
  // What stages are made with
  "decisions actors",
  // Rules
  "rules",
  "routing",
  // Config
  "config",
  "clock.ts errors.ts glob.ts import-url.ts log.ts random-code.ts shell-word.ts",
].map((floor) => floor.split(" "));

const roomOf = (file) => relative(SOURCE, file).split(sep)[0];
const floorOf = (room) => FLOORS.findIndex((floor) => floor.includes(room));

function create(context) {
  const own = roomOf(context.filename);
  function check({ source }) {
    if (!source?.value?.startsWith(".")) return;
    const other = roomOf(resolve(dirname(context.filename), source.value));
    if (other !== own && other !== ".." && floorOf(other) <= floorOf(own))
      context.report({ node: source, message: `Imports point down, and ${other} is not below ${own}.` });
  }
  return {
    Program(node) {
      if (floorOf(own) === -1) context.report({ node, message: `Give ${own} a floor in scripts/lint-floors.mjs.` });
    },
    ImportDeclaration: check,
    ImportExpression: check,
    ExportNamedDeclaration: check,
    ExportAllDeclaration: check,
    TSImportType: check,
  };
}

export default { meta: { name: "floors" }, rules: { "point-down": { create } } };
