// Usage: node scripts/build.mjs [--types] [--swap FILE=OTHER] [FOLDER]. The folder has to be inside the project, where it
// finds node_modules. With --swap, the bin has another module in the place of one, for a benchmark's baseline.
import { cp, rm } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { parseArgs } from "node:util";
import * as esbuild from "esbuild";
import { build } from "rolldown";
import { writeCodeCache } from "../src/cli/launch/code-cache.mjs";
import { commandOptions, launcherOptions, libraryOptions } from "./bundled.mjs";
import { filesToCache } from "./chunks.mjs";
import { writeLicences } from "./licences.mjs";

const LIBRARY = { index: "src/index.ts", machines: "machines/index.ts", testing: "src/testing/index.ts" };

const { values, positionals } = parseArgs({
  options: { types: { type: "boolean" }, swap: { type: "string" } },
  allowPositionals: true,
});
const [outdir = "dist"] = positionals;

// Any other folder may hold things that are not the build's to delete.
if (outdir === "dist") await rm(outdir, { recursive: true, force: true });

const [swapped, standIn] = values.swap?.split("=").map((file) => resolve(file)) ?? [];
const swap = {
  name: "swap",
  resolveId: (path, importer) => (importer && resolve(dirname(importer), path) === swapped ? standIn : null),
};

async function buildBin() {
  const commands = await build(commandOptions(outdir, swapped ? [swap] : []));
  await build(launcherOptions(outdir));
  for (const file of filesToCache(commands.output)) writeCodeCache(`${outdir}/${file}`);
  return commands;
}

// Chunks stay beside cli.js, since the gateway finds the console's files relative to its own.
const [commands, library, pages] = await Promise.all([
  buildBin(),
  build(libraryOptions(LIBRARY, outdir)),
  esbuild.build({
    entryPoints: ["console/main.tsx", "console/style.css", "inspector/inspector.tsx", "inspector/inspector.css"].map(
      (file) => `visualizations/${file}`,
    ),
    entryNames: "[name]",
    outdir: `${outdir}/console`,
    bundle: true,
    format: "esm",
    logLevel: "warning",
    target: "es2022",
    minify: true,
    metafile: true,
  }),
]);

// The process that reads PDFs and photos is started by its path, which the gateway also takes from its own.
await cp("src/agent/media/reader", `${outdir}/reader`, { recursive: true, filter: (path) => !path.endsWith(".ts") });
await cp("visualizations/console/index.html", `${outdir}/console/index.html`);
await cp("visualizations/inspector/inspector.html", `${outdir}/console/inspector.html`);

const bundled = [...commands.output, ...library.output].flatMap((chunk) => chunk.moduleIds);
await writeLicences([...bundled, ...Object.keys(pages.metafile.inputs)], `${outdir}/THIRD-PARTY-LICENCES.txt`);

if (values.types) {
  const { writeTypes } = await import("./types.mjs");
  await writeTypes(LIBRARY, outdir);
}
