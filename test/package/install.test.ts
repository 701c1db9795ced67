import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { IF_PRESENT } from "../../scripts/bundled.mjs";
import { sample } from "../support/files.ts";
import { sendJson, serve } from "../support/http.ts";
import { createInstall, manifest, until } from "../support/process.ts";
import { describeFeatures } from "./features.ts";
import { packagesIn, packagesLoadedBy } from "./imports.ts";

const INSTALL_MS = 20 * 60_000;
const MOST_BYTES = 150_000_000;
const MANUAL = ["library", "library-reference", "hooks"]
  .map((page) => readFileSync(`docs/${page}.md`, "utf8"))
  .join("");
const SNIPPETS = [...MANUAL.matchAll(/^```js\n([^]*?)^```/gm)].map(([, code]) => code);
const noDownloads = await serve((_, response) => sendJson(response, 404, {}));

const READ_FILES = `
  import { readFileSync } from "node:fs";
  import { createGateway } from "chartroom";
  import { createScriptedModel, createTestChannel } from "chartroom/testing";
  const [channel, model] = [createTestChannel(), createScriptedModel()];
  const gateway = await createGateway({
    stateDir: "./files-state",
    config: { channels: { test: { allowFrom: ["1"] } } },
    port: false,
    channels: [channel.definition],
    runtime: { candidates: () => [model] },
  });
  const attachments = ["report.pdf", "photo.heic"].map((ref) => ({ kind: "document", ref }));
  for (const { ref } of attachments) channel.files.set(ref, readFileSync(ref));
  await channel.write("read these", { attachments });
  while (channel.texts().length === 0) await new Promise((resolve) => setTimeout(resolve, 20));
  await gateway.stop();
  console.log(JSON.stringify(model.requests[0].messages[0].content.slice(1)));`;

async function run(program, args, options) {
  // Some of these report their errors on stdout.
  const explained = (error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`));
  return (await promisify(execFile)(program, args, options).catch(explained)).stdout;
}

/**
 * Offers SQLite's install script the binary that `npm ci` compiled for this checkout, in place of its download. The
 * script is still run, and compiles if it wants another version.
 */
async function offerSqlite(folder) {
  const [home, binary] = ["node_modules/better-sqlite3", "build/Release/better_sqlite3.node"];
  if (!existsSync(join(home, binary))) return {};
  const { version } = JSON.parse(readFileSync(join(home, "package.json"), "utf8"));
  const target = `node-v${process.versions.modules}-${process.platform}-${process.arch}`;
  await run("tar", ["-czf", join(folder, `better-sqlite3-v${version}-${target}.tar.gz`), "-C", home, binary]);
  return {
    npm_config_build_from_source: "false",
    npm_config_better_sqlite3_local_prebuilds: folder,
    npm_config_better_sqlite3_binary_host: noDownloads.url,
  };
}

/** On disk, with what compiling SQLite would have left there, had it not been offered the binary. */
async function bytesOf(modules) {
  const build = "better-sqlite3/build";
  const folders = [modules, ...(existsSync(join(modules, build)) ? [join("node_modules", build)] : [])];
  const [, kibibytes] = /(\d+)\s+total/.exec(await run("du", ["-skc", ...folders.filter((one) => existsSync(one))]));
  return kibibytes * 1024;
}

const SOURCES = [
  {
    title: `from npm pack, on Node ${process.versions.node}`,
    node: process.execPath,
    variables: offerSqlite,
    ways: ["bin", "library"],
    async specifier(folder) {
      await run("npm", ["pack", "--pack-destination", folder]);
      return `./${manifest.name}-${manifest.version}.tgz`;
    },
  },
  {
    title: "from a git URL, on Node 24 without a compiler",
    node: resolve(".ci/cache/node24/bin/node"),
    variables: () => ({ CC: "false", CXX: "false" }),
    // Only the bin has a loader and a code cache, which depend on the version of Node.
    ways: ["bin"],
    // This installs the last commit, whatever has been edited since.
    specifier: () => `git+${pathToFileURL(resolve()).href}`,
  },
];

/** An empty project, as a user's is before `install`. */
function createConsumer({ title, node, variables, ways, specifier }) {
  const project = mkdtempSync(join(tmpdir(), "chartroom-consumer-"));
  const installed = (...path) => join(project, "node_modules", ...path);
  const PATH = [dirname(node), process.env.PATH].join(delimiter);
  // The variables of `npm run` and of vitest describe this checkout. SQLite's download is no part of the package.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|VITEST)/.test(name));
  const env = { ...Object.fromEntries(inherited), PATH, npm_config_build_from_source: "true", JOBS: "max" };
  const inProject = (program, ...args) => run(program, args, { cwd: project, env });

  /** What the package brought, before the project had anything else. */
  const alone = {};

  async function install() {
    if (!existsSync(node)) throw new Error(`${node} is missing. Run .ci/tools first.`);
    Object.assign(env, await variables(project));
    const versions = { ...manifest.dependencies, ...manifest.devDependencies };
    const own = ["zod", "xstate", "vitest", "@types/node"].map((name) => `${name}@${versions[name]}`);
    writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
    await inProject("npm", "install", "--prefer-offline", await specifier(project));
    Object.assign(alone, { bytes: await bytesOf(installed()), packages: packagesIn(installed()) });
    await inProject("npm", "install", "--prefer-offline", ...own);
    cpSync(installed("chartroom/examples"), join(project, "examples"), { recursive: true });
    SNIPPETS.forEach((code, index) => {
      writeFileSync(join(project, `manual-${index}.js`), code);
      // Other snippets import it by the name in its first line.
      const ownName = /^\/\/ (\w+\.js)\n/.exec(code)?.[1];
      if (ownName) writeFileSync(join(project, ownName), code);
    });
  }
  return { title, node, ways, project, installed, PATH, inProject, alone, install };
}

const consumers = SOURCES.map(createConsumer);

// The installs run side by side, and both end before any test starts.
beforeAll(() => Promise.allSettled(consumers.map((consumer) => (consumer.ready = consumer.install()))), INSTALL_MS);
afterAll(async () => {
  await noDownloads.close();
  for (const { project } of consumers) rmSync(project, { recursive: true, force: true });
}, INSTALL_MS);

describe.each(consumers)("the package $title", (consumer) => {
  const { node, project, installed, PATH, inProject } = consumer;
  beforeAll(() => consumer.ready);

  it("holds the build, the manual and the examples", () => {
    const files = readdirSync(installed("chartroom")).filter((name) => name !== "node_modules");
    expect(new Set(files)).toEqual(new Set(["LICENSE", "README.md", "package.json", ...manifest.files]));
  });

  it("takes less than 150 MB with all that it needs", () => {
    expect(consumer.alone.bytes).toBeLessThan(MOST_BYTES);
  });

  it("loads no package that is not installed with it", () => {
    const loaded = packagesLoadedBy(installed("chartroom/dist"));
    const optional = [...Object.keys(manifest.peerDependencies), ...IF_PRESENT];
    const needed = loaded.filter((name) => !optional.includes(name));
    expect(needed).toEqual(Object.keys(manifest.dependencies));
    expect(consumer.alone.packages).toEqual(expect.arrayContaining(needed));
  });

  it("has the licence of each package that is bundled in it", () => {
    const licences = readFileSync(installed("chartroom/dist/THIRD-PARTY-LICENCES.txt"), "utf8");
    for (const name of ["grammy", "@slack/web-api", "undici", "zod", "preact"])
      expect(licences).toContain(`\n${name} `);
    expect(licences).not.toMatch(/^\S+ \S+ \(.*GPL.*\)$/m);
  });

  describeFeatures(consumer);

  it("answers a message and serves the console", async () => {
    const install = createInstall(undefined, { PATH }, [installed(".bin/chartroom")]);
    const { url } = await install.gateway();
    expect(await install.run(["chat"], "is anybody there\n")).toMatchObject({ code: 0 });
    expect(JSON.stringify(await install.json(["why", "anybody"]))).toContain('"fate":"answered"');

    const page = await (await fetch(url)).text();
    const assets = [...page.matchAll(/(?:src|href)="([\w.]+)"/g)].map(([, name]) => name);
    expect(assets).toEqual(expect.arrayContaining(["main.js", "style.css"]));
    for (const name of assets) {
      const served = await (await fetch(`${url}/${name}`)).text();
      expect(served).toBe(readFileSync(installed("chartroom/dist/console", name), "utf8"));
    }
  });

  it("runs inside a program, which ends by itself once the gateway has stopped", async () => {
    const replies = [];
    const desk = await serve((_, response, body) => sendJson(response, 200, replies.push(JSON.parse(body))));
    onTestFinished(desk.close);
    const variables = { HELPDESK_TOKEN: "loopback-only", HELPDESK_REPLY_URL: desk.url, CHARTROOM_GATEWAY_PORT: "0" };
    const program = createInstall(undefined, variables, [
      node,
      join(project, "examples/custom-channel/main.js"),
    ]).launch([]);
    await until(() => program.stdout || program.child.exitCode !== null);
    expect(program.stdout || program.stderr).toContain("webhook is http://");

    const [webhook] = /http:\S+/.exec(program.stdout);
    const body = JSON.stringify({ id: "1", customer: "c1", text: "my order is late" });
    const post = (token) => fetch(webhook, { method: "POST", headers: { authorization: `Bearer ${token}` }, body });
    await until(async () => (await post("wrong")).status === 401);
    expect((await post("loopback-only")).status).toBe(204);
    await until(() => replies.length > 0);
    expect(replies).toEqual([{ customer: "c1", text: expect.stringContaining("my order is late") }]);
    expect(await program.kill("SIGTERM")).toBe(0);
  });

  it("reads a PDF and a HEIC photo", async () => {
    for (const name of ["report.pdf", "photo.heic"]) writeFileSync(join(project, name), sample(name));
    writeFileSync(join(project, "files.js"), READ_FILES);
    const parts = JSON.parse(await inProject(node, "files.js"));
    expect(parts).toMatchObject([{ text: expect.stringContaining("Quarterly report") }, { mimeType: "image/jpeg" }]);
  });

  it("passes the examples' tests", async () => {
    const report = JSON.parse(await inProject(installed(".bin/vitest"), "run", "--reporter=json"));
    expect(report.testResults.map(({ status }) => status)).toEqual(["passed", "passed", "passed", "passed"]);
  });

  it("passes the manual's test", async () => {
    const file = `manual-${SNIPPETS.findIndex((code) => code.includes("node:assert"))}.js`;
    await expect(inProject(node, file)).resolves.toBe("");
  });

  it("has types that check, and that catch a mistake", async () => {
    const strict = { module: "nodenext", types: ["node"], strict: true, noEmit: true };
    const check = (include, options) => {
      const tsconfig = { include, compilerOptions: { ...strict, ...options } };
      writeFileSync(join(project, "tsconfig.json"), JSON.stringify(tsconfig));
      return inProject(resolve("node_modules/.bin/tsc"));
    };
    const examples = { checkJs: true, allowImportingTsExtensions: true, skipLibCheck: true };
    await expect(check(["examples", "manual-*.js"], examples)).resolves.toBe("");

    const source = `
      import { createGateway } from "chartroom";
      import { sessionMachine } from "chartroom/machines";
      import { createTestChannel } from "chartroom/testing";
      // @ts-expect-error
      await createGateway({ channels: [createTestChannel()] });
      // @ts-expect-error
      sessionMachine.resolveState({ value: "idle", context: { step: "one" } });`;
    writeFileSync(join(project, "mistakes.ts"), source);
    await expect(check(["mistakes.ts"], { skipLibCheck: false })).resolves.toBe("");
  });
});
