import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** What a gateway loads at every start. As separate files, these 300 modules take a third of its start-up. */
const BUNDLED =
  /^(?:@ai-sdk\/|@hono\/|(?:@xstate\/store|commander|croner|dotenv|eventsource-parser|fastest-levenshtein|grammy|hono|ipaddr\.js|json5|magic-bytes\.js|pino|ws|xstate|zod)$)/;

/** The esbuild options that put those packages into the bin. The library leaves them out, to share its user's. */
export async function binOptions() {
  const { dependencies, peerDependencies } = JSON.parse(await readFile("package.json", "utf8"));
  const others = Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED.test(name));
  return {
    // ws uses the last two if they happen to be installed.
    external: [...others, "bufferutil", "utf-8-validate"],
    // grammY is given another fetch.
    alias: { "node-fetch": "./scripts/unused.cjs" },
    banner: {
      js: 'import { createRequire as requireFor } from "node:module"; const require = requireFor(import.meta.url);',
    },
    metafile: true,
  };
}

/** Gathers the licence of each package that went into a bundle. */
export async function writeLicences(metafiles, file) {
  const inputs = metafiles.flatMap((metafile) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const notices = [];
  for (const folder of folders) {
    const { name, version, license } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
    const text = (await readdir(folder)).find((entry) => /^licen[cs]e/i.test(entry));
    notices.push(`${name} ${version} (${license})\n\n${text ? await readFile(join(folder, text), "utf8") : ""}`);
  }
  await writeFile(file, notices.toSorted((a, b) => a.localeCompare(b)).join(`\n${"-".repeat(80)}\n`));
}
