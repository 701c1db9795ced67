import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { startGroups } from "./chunks.mjs";

const { dependencies, peerDependencies } = JSON.parse(await readFile("package.json", "utf8"));

/** Bundled packages use these if they happen to be installed, and work without them. */
export const IF_PRESENT = ["bufferutil", "kerberos", "utf-8-validate", "zlib-sync"];
/** The library uses its user's copies. The bin has its own, since Node takes long to load them file by file. */
const SHARED_WITH_USER = ["xstate", "zod"];

const installed = [...Object.keys({ ...dependencies, ...peerDependencies }), ...IF_PRESENT];
const withSubpaths = (names) => names.map((name) => new RegExp(`^${name}(?:/|$)`));

/** grammY is given another fetch, and its own would load at every start. */
const withoutGrammysFetch = {
  name: "without-grammys-fetch",
  resolveId: {
    filter: { id: /^node-fetch$/ },
    handler: (_, importer) => (/node_modules.grammy/.test(importer) ? resolve("scripts/unused.cjs") : null),
  },
};

const common = {
  platform: "node",
  transform: { target: "node20.19" },
  onLog: (level, log, report) => report(log.code === "UNRESOLVED_IMPORT" ? "error" : level, log),
};

// V8 keeps all source text in memory, at two bytes a character unless all are ASCII. Nothing is minified, and each module
// is headed by its path, so a stack trace can be read without a source map.
const output = { comments: false, charset: "ascii", keepNames: true };

/** The Rolldown options of the library, which has every package in it that package.json does not have installed. */
export const libraryOptions = (input, dir) => ({
  ...common,
  input,
  external: withSubpaths(installed),
  plugins: [withoutGrammysFetch],
  output: { ...output, dir, format: "esm", chunkFileNames: "library-[name]-[hash].js" },
});

/** The same for the commands. They are CommonJS, since Node 20 has no code cache for ES modules. */
export const commandOptions = (dir, plugins) => ({
  ...common,
  input: { main: "src/cli/main.ts" },
  preserveEntrySignatures: false,
  external: [...withSubpaths(installed.filter((name) => !SHARED_WITH_USER.includes(name))), /\/import-url\.ts$/],
  plugins: [withoutGrammysFetch, ...plugins],
  output: {
    ...output,
    dir,
    format: "cjs",
    strict: true,
    dynamicImportInCjs: false,
    paths: (id) => (id.endsWith("import-url.ts") ? "./import-url.js" : id),
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name]-[hash].cjs",
    codeSplitting: { groups: startGroups() },
  },
});

/** The same for the two files of the bin that Node has to load itself. */
export const launcherOptions = (dir) => ({
  ...common,
  input: { cli: "src/cli/launch/cli.mjs", "import-url": "src/import-url.ts" },
  output: { ...output, dir, format: "esm" },
});
