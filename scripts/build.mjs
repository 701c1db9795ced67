// Usage: node scripts/build.mjs [--types] [--swap FILE=OTHER] [FOLDER]. The folder has to be inside the project, where it
// finds node_modules. With --swap, the bin has another module in the place of one, for a benchmark's baseline.
import { cp, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { binOptions, writeLicences } from "./bundled.mjs";
import { quickStart } from "./quick-start.mjs";

const LIBRARY = { index: "src/index.ts", machines: "machines/index.ts", testing: "src/testing/index.ts" };

const { values, positionals } = parseArgs({
  options: { types: { type: "boolean" }, swap: { type: "string" } },
  allowPositionals: true,
});
const [outdir = "dist"] = positionals;
const common = { bundle: true, format: "esm", logLevel: "warning", sourcemap: "linked" };

// Any other folder may hold things that are not the build's to delete.
if (outdir === "dist") await rm(outdir, { recursive: true, force: true });

// Chunks stay beside cli.js, since the gateway finds the console's files relative to its own.
const forNode = { ...common, outdir, platform: "node", target: "node20.19", splitting: true };
await build({ ...forNode, entryPoints: LIBRARY, packages: "external", chunkNames: "library-[hash]" });
const [swapped, standIn] = values.swap?.split("=").map((file) => resolve(file)) ?? [];
const swap = {
  name: "swap",
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\./ }, ({ resolveDir, path }) =>
      resolve(resolveDir, path) === swapped ? { path: standIn } : undefined,
    ),
};
const bin = await build({
  ...forNode,
  entryPoints: { cli: "src/cli/main.ts" },
  sourcesContent: false,
  // V8 keeps all source text in memory, and the libraries' comments are half of it. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  plugins: swapped ? [swap, ...quickStart] : quickStart,
  ...(await binOptions()),
});

// The process that reads PDFs and photos is started by its path, which the gateway also takes from its own.
await cp("src/agent/media/reader", `${outdir}/reader`, { recursive: true, filter: (path) => !path.endsWith(".ts") });

const pages = await build({
  ...common,
  entryPoints: ["console/main.tsx", "console/style.css", "inspector/inspector.tsx", "inspector/inspector.css"].map(
    (file) => `visualizations/${file}`,
  ),
  entryNames: "[name]",
  outdir: `${outdir}/console`,
  target: "es2022",
  minify: true,
  sourcemap: false,
  metafile: true,
});
await writeLicences([bin.metafile, pages.metafile], `${outdir}/THIRD-PARTY-LICENCES.txt`);
await cp("visualizations/console/index.html", `${outdir}/console/index.html`);
await cp("visualizations/inspector/inspector.html", `${outdir}/console/inspector.html`);

if (values.types) {
  const { writeTypes } = await import("./types.mjs");
  await writeTypes(LIBRARY, outdir);
}
