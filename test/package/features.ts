// Bundling can break a package in ways that show only when it is used. So each is used here, from the installed package.
import { copyFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { BUILT_IN_CHANNELS } from "../../channels/built-in.ts";
import { started } from "../channels/account.ts";
import { APIS, image } from "../src/agent/models/support.ts";
import { startTools } from "../support/everything-server.ts";
import { startModel } from "../support/fake-model.ts";
import { startTelegram, user } from "../support/fake-telegram.ts";
import { sample } from "../support/files.ts";
import { OPEN } from "../support/harness.ts";
import { USER as LINE_USER } from "../support/peers/line.ts";
import { trustingOptions } from "../support/peers/whatsapp-noise.ts";
import { freePort } from "../support/ports.ts";
import { createInstall, until } from "../support/process.ts";
import { PROXIES } from "../support/proxies.ts";
import { scratchDir } from "../support/scratch.ts";
import { startTranscription } from "../support/transcription.ts";
import { PEERS } from "./peers.ts";

const TOKEN = "loopback-only-token";
const EVERYTHING = resolve("node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const MP3 = Buffer.concat(Array.from({ length: 100 }, () => Buffer.from("fffb9000".padEnd(2 * 417, "0"), "hex")));
const AS_TERMINAL = `--import=data:text/javascript,process.stderr.isTTY=true`;

const usingModel = (baseUrl, defaults) => ({
  models: { providers: { fake: { baseUrl } } },
  agents: { defaults: { model: "fake/echo", ...defaults } },
});

/** A model that makes these calls, and then says what they gave. */
const startCalling = (toolCalls) =>
  started(
    startModel(({ messages }) => {
      const results = messages.filter(({ role }) => role === "tool");
      return results.length > 0 ? results.map(({ content }) => content).join(" ") : { toolCalls };
    }),
  );

export function describeFeatures({ node, project, installed, PATH, inProject, ways }) {
  const bin = [installed(".bin/chartroom")];
  beforeAll(() => {
    for (const name of ["embedded.mjs", "load-all.mjs"])
      copyFileSync(new URL(name, import.meta.url), join(project, name));
  });

  it("has no chunk that fails to load", async () => {
    expect(Number(await inProject(node, "load-all.mjs"))).toBeGreaterThan(100);
  });

  it("writes a config with init, which doctor accepts", async () => {
    const install = createInstall(undefined, { PATH }, bin);
    expect(await install.run(["init", "--model", "demo", "--channel", "none"])).toMatchObject({ code: 0 });
    expect(await install.json(["doctor", "--fix"])).toMatchObject({ ok: true });
  });

  describe.each(ways)("through the %s", (way) => {
    const program = way === "bin" ? bin : [node, join(project, "embedded.mjs")];

    /** A gateway with this config, and with Telegram unless that has channels. */
    async function start(config, env) {
      const telegram = await started(startTelegram());
      const channels = { telegram: { botToken: telegram.token, apiRoot: telegram.url, ...OPEN } };
      const gateway = { auth: { mode: "token", token: TOKEN } };
      const whole = { channels, gateway, session: { dmScope: "per-channel-peer" }, ...config };
      const install = createInstall(whole, { PATH, ...env }, program);
      const said = (text) => until(() => telegram.sent.some((sent) => sent.text?.includes(text)));
      return { install, telegram, said, gateway: await install.gateway(await freePort()) };
    }

    it("answers on every channel", async () => {
      // The user installs Baileys.
      symlinkSync(resolve("node_modules/baileys"), installed("baileys"));
      onTestFinished(() => rmSync(installed("baileys")));
      const model = await started(startModel(() => "**pong** 👍"));
      const peers = await Promise.all(Object.entries(PEERS).map(async ([id, begin]) => ({ id, ...(await begin()) })));
      const channels = Object.fromEntries(peers.map(({ id, settings }) => [id, { ...settings, ...OPEN }]));
      const messages = { groupChat: { mentionPatterns: ["\\bbot\\b"] } };
      const { gateway } = await start(
        { ...usingModel(model.url), channels, messages },
        { NODE_OPTIONS: trustingOptions() },
      );
      const connected = (id) =>
        gateway.stderr.split("\n").some((line) => line.includes(id) && line.includes('"connected'));
      const ids = BUILT_IN_CHANNELS.map(({ id }) => id);
      await expect.poll(() => ids.filter(connected), { timeout: 60_000 }).toEqual(ids);

      await Promise.all(peers.map(async (peer) => peer.write("ping", gateway.url)));
      const answered = () => peers.filter((peer) => JSON.stringify(peer.sent()).includes("pong")).map(({ id }) => id);
      await expect.poll(answered, { timeout: 60_000 }).toEqual(Object.keys(PEERS));
    });

    it("runs a tool loop on every provider's API, with a plugin's tool", async () => {
      const mock = new LLMock({ host: "127.0.0.1", port: 0 });
      await mock.start();
      onTestFinished(() => mock.stop());
      mock.on({ predicate: ({ messages }) => messages.at(-1).content?.includes("sunny") }, { content: "Take a hat." });
      mock.onMessage("forecast", { toolCalls: [{ name: "weather", arguments: "{}" }] });
      const plugin = join(scratchDir(), "plugin.mjs");
      const tool = '{ name: "weather", description: "", inputSchema: { type: "object" }, execute: () => "sunny" }';
      writeFileSync(plugin, `export default await Promise.resolve({ tools: [${tool}] });`);
      const byApi = (value) => Object.fromEntries(APIS.map((api) => [api, value(api)]));
      const baseUrl = (api) => mock.url + (api.startsWith("openai") ? "/v1" : "");
      const people = APIS.map((_api, index) => user(index + 1));
      const { telegram } = await start({
        models: { providers: byApi((api) => ({ api, baseUrl: baseUrl(api), apiKey: TOKEN })) },
        agents: { entries: byApi((api) => ({ model: `${api}/m`, default: api === APIS[0] })) },
        bindings: APIS.map((agentId, index) => ({
          agentId,
          match: { channel: "telegram", peer: { kind: "direct", id: String(people[index].id) } },
        })),
        plugins: { modules: [plugin] },
      });
      for (const person of people) telegram.dm(person, "forecast");
      const answers = () => people.map(({ id }) => telegram.sentTo(id).at(-1)?.text);
      await expect.poll(answers, { timeout: 60_000 }).toEqual(APIS.map(() => "Take a hat."));
    });

    it.each(Object.keys(PROXIES))("calls MCP servers over stdio and HTTP, behind %s", async (name) => {
      const proxy = await PROXIES[name]();
      const echo = (server) => ({ name: `${server}__echo`, args: { message: server } });
      const model = await startCalling([echo("near"), echo("far")]);
      // Only the proxy can look these names up.
      const far = { url: (await startTools()).replace("127.0.0.1", "tools.test"), transport: "streamable-http" };
      const mcp = { servers: { near: { command: node, args: [EVERYTHING] }, far } };
      const config = { ...usingModel(model.url.replace("127.0.0.1", "model.test")), mcp };
      const { telegram, said } = await start(config, { ALL_PROXY: proxy.url });
      telegram.dm(user(1), "go");
      await expect(said("Echo: near Echo: far")).resolves.toBe(true);
    });

    it("reads a PDF, a scan, photos, a voice message and old encodings", async () => {
      const [model, { baseUrl }] = await Promise.all([started(startModel()), startTranscription()]);
      const tools = { media: { audio: { baseUrl }, models: [{}] } };
      const { telegram } = await start({ ...usingModel(model.url), tools });
      const asFile = (bytes) => telegram.document(bytes, "a.bin", "application/octet-stream");
      const files = [
        [asFile(sample("report.pdf")), "> Quarterly report"],
        [asFile(sample("scan.pdf")), "data:image/jpeg;base64,"],
        [asFile(sample("photo.heic")), "data:image/jpeg;base64,"],
        [asFile(Buffer.from(image.data, "base64")), "data:image/png;base64,"],
        [asFile(Buffer.from("\ufeffGrüße", "utf16le")), "> Grüße"],
        [telegram.voice(Buffer.from("spoken words")), "spoken words"],
      ];
      for (const [index, [file]] of files.entries()) telegram.dm(user(index + 1), `file ${index}`, file);
      await until(() => telegram.sent.length >= files.length);
      const requests = model.requests.map(({ body }) => JSON.stringify(body.messages));
      const requestWith = (index) => requests.find((text) => text.includes(`file ${index}`));
      expect(files.map((_file, index) => requestWith(index))).toEqual(
        files.map(([, text]) => expect.stringContaining(text)),
      );
    });

    it("measures the audio that it sends to LINE", async () => {
      const workspace = scratchDir();
      writeFileSync(join(workspace, "song.mp3"), MP3);
      const model = await startCalling([{ name: "message", args: { action: "send", media: "song.mp3" } }]);
      const line = await PEERS.line();
      const channels = { line: { ...line.settings, allowFrom: [LINE_USER] } };
      const { gateway } = await start({ ...usingModel(model.url, { workspace }), channels });
      await line.write("sing", gateway.url);
      await expect.poll(line.sent, { timeout: 30_000 }).toContainEqual(expect.objectContaining({ duration: 2613 }));
    });

    it("has pretty logs, metrics, the console and the inspector", async () => {
      const { install, gateway, telegram } = await start({}, { NODE_OPTIONS: AS_TERMINAL });
      const get = async (path) =>
        (await fetch(gateway.url + path, { headers: { authorization: `Bearer ${TOKEN}` } })).text();
      const env = { PATH, CHARTROOM_STATE_DIR: install.stateDir, CHARTROOM_CONFIG_PATH: install.configFile };
      const inspector = createInstall(undefined, env, bin).launch(["inspect", "--json"]);
      await until(() => inspector.stdout.includes("@xstate.actor"));
      telegram.dm(user(1), "hello");
      await until(() => inspector.stdout.includes("@xstate.snapshot"));
      expect(gateway.stderr).toMatch(/^\[\d\d:\d\d:\d\d\] .*INFO/m);
      expect(await get("/metrics")).toContain("# TYPE chartroom_");
      expect(await get("/")).toContain("main.js");
    });
  });
}
