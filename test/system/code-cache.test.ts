import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, it } from "vitest";
import { BIN, createInstall } from "../support/process.ts";
import { scratchDir } from "../support/scratch.ts";

const filesOf = (dir) => readdirSync(dir).map((name) => join(dir, name));

/** A copy of the bin that can be spoiled. */
function copyBin() {
  const dir = scratchDir();
  const dist = join(dir, "dist");
  cpSync(dirname(BIN), dist, { recursive: true, filter: (path) => !basename(path).startsWith("library-") });
  writeFileSync(join(dir, "package.json"), '{"type":"module"}');
  symlinkSync(resolve("node_modules"), join(dir, "node_modules"));
  const [folder] = filesOf(join(dist, "code-cache"));
  const install = (env) => createInstall(undefined, env, [process.execPath, join(dist, "cli.js")]);
  return { dist, folder, install };
}

const rewrite = (files, change) => files.forEach((file) => writeFileSync(file, change(readFileSync(file))));

it("has bytecode that V8 takes, for chunks that are ASCII", () => {
  const [folder] = filesOf(join(dirname(BIN), "code-cache"));
  const chunks = readdirSync(folder).map((name) => join(dirname(BIN), basename(name, ".bin")));
  // In a process of its own, since V8 refuses a cache under the flags of this one.
  const source = `import { compile } from "${pathToFileURL("src/cli/launch/code-cache.mjs").href}";
    console.log(JSON.stringify(process.argv.slice(1).map((file) => compile(file).cachedDataRejected)));`;
  const rejected = execFileSync(process.execPath, ["--input-type=module", "-e", source, ...chunks], { env: {} });
  expect(JSON.parse(rejected.toString())).toEqual(chunks.map(() => false));
  expect(chunks.map((file) => basename(file))).toContainEqual(expect.stringMatching(/^core-/));
  expect(chunks.filter((file) => /\P{ASCII}/u.test(readFileSync(file, "utf8")))).toEqual([]);
});

it.each([
  ["is damaged", ({ folder }) => rewrite(filesOf(folder), (bytes) => bytes.fill(0x55, bytes.length >> 1))],
  ["is cut short", ({ folder }) => rewrite(filesOf(folder), (bytes) => bytes.subarray(0, bytes.length >> 1))],
  ["is empty", ({ folder }) => rewrite(filesOf(folder), () => "")],
  ["is another Node's", ({ folder }) => renameSync(folder, join(folder, "../v18.0.0-linux-x64"))],
  ["was made under other V8 flags", () => ({ NODE_OPTIONS: "--max-old-space-size=500" })],
])("starts a gateway whose cache %s", async (_, spoil) => {
  const copy = copyBin();
  const install = copy.install(spoil(copy));
  await install.gateway();
  expect(await install.json(["sessions", "list"])).toEqual([]);
});

it("runs code that was edited after the build, even to the same length", async () => {
  const { dist, install } = copyBin();
  const program = filesOf(dist).filter((file) => basename(file).startsWith("program-"));
  rewrite(program, (bytes) => bytes.toString().replace("run the gateway", "RUN THE GATEWAY"));
  expect((await install().run(["--help"])).stdout).toContain("RUN THE GATEWAY");
});
