import { readFile, writeFile } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

// Node 20 cannot run TypeScript. From under node_modules, the bundle still finds its packages.
const outfile = "node_modules/.cache/chartroom/diagrams.mjs";
const entryPoints = ["visualizations/diagrams/generate/files.ts"];
await build({ entryPoints, outfile, bundle: true, format: "esm", packages: "external" });

const { diagramFiles } = await import(pathToFileURL(outfile).href);
for (const [name, content] of await diagramFiles((path) => readFile(path, "utf8"))) {
  await writeFile(`visualizations/diagrams/${name}`, content);
  console.log(`visualizations/diagrams/${name}`);
}
