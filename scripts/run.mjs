// Runs a TypeScript file, which Node 20 cannot do by itself: node scripts/run.mjs FILE [ARGUMENTS]
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const [entry] = process.argv.splice(2, 1);
// From under node_modules, the bundle still finds its packages.
const outfile = `node_modules/.cache/chartroom/${entry.replaceAll("/", "-")}.mjs`;
await build({ entryPoints: [entry], outfile, bundle: true, format: "esm", packages: "external", sourcemap: "inline" });
process.setSourceMapsEnabled(true);
await import(pathToFileURL(outfile).href);
