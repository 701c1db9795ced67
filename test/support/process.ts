import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { createHold, newText, startModel } from "./fake-model.ts";
import { startTelegram, TOKEN } from "./fake-telegram.ts";
import { freePort } from "./ports.ts";

const root = new URL("../../", import.meta.url);
export const manifest = JSON.parse(readFileSync(new URL("package.json", root), "utf8"));
export const BIN = fileURLToPath(new URL(process.env.CHARTROOM_BIN ?? manifest.bin.chartroom, root));
export const ASSETS_DIR = join(BIN, "../console");

/** Waits until `check` gives something truthy, and returns that. */
export const until = (check) => vi.waitUntil(check, { timeout: 30_000, interval: 10 });

/** A user's home with the built `chartroom` in it. Its processes get no variable but those given, and end with the test. */
export function createInstall(config, env = {}, program = [process.execPath, BIN]) {
  const home = mkdtempSync(join(tmpdir(), "chartroom-system-"));
  const stateDir = join(home, "state");
  const configFile = join(home, "config.json5");
  const writeConfig = (value) => writeFileSync(configFile, typeof value === "string" ? value : JSON.stringify(value));
  const children = [];
  /** A command that each later process is started through, such as `env` or `nsenter`. It has to `exec` it. */
  const wrapper = [];
  if (config) writeConfig(config);

  function launch(args, input = "") {
    const variables = {
      PATH: process.env.PATH,
      HOME: home,
      CHARTROOM_STATE_DIR: stateDir,
      ...(config && { CHARTROOM_CONFIG_PATH: configFile }),
      ...env,
    };
    const [command, ...words] = [...wrapper, ...program, ...args];
    const child = spawn(command, words, { env: variables, cwd: home });
    const running = { child, stdout: "", stderr: "", ended: once(child, "close").then(([code]) => code) };
    child.stdout.setEncoding("utf8").on("data", (text) => (running.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (running.stderr += text));
    child.stdin.on("error", () => {}).end(input);
    running.kill = (signal = "SIGKILL") => (child.kill(signal), running.ended);
    children.push(running);
    return running;
  }

  onTestFinished(async () => {
    await Promise.all(children.map((running) => running.kill()));
    rmSync(home, { recursive: true, force: true });
  });

  const install = {
    home,
    stateDir,
    configFile,
    writeConfig,
    wrapper,
    launch,

    /** Runs a command to its end. */
    async run(args, input) {
      const running = launch(args, input);
      const code = await running.ended;
      return { code, stdout: running.stdout, stderr: running.stderr };
    },

    json: async (args) => JSON.parse((await install.run([...args, "--json"])).stdout),

    /** Starts a gateway and waits for the link that it prints. */
    async gateway(port) {
      const running = launch(["gateway", "--port", String(port ?? (await freePort()))]);
      await until(() => running.stdout.includes("http://") || running.child.exitCode !== null);
      const [link] = /http:\/\/\S+/.exec(running.stdout) ?? [];
      if (!link) throw new Error(`The gateway did not start:\n${running.stderr}`);
      return Object.assign(running, { link, url: new URL(link).origin, token: link.split("#token=")[1] });
    },
  };
  return install;
}

/** An install whose config points at a loopback Telegram and a loopback model. */
export async function createTelegramInstall({ telegram: settings, ...config } = {}, script = () => "pong") {
  const [telegram, model] = await Promise.all([startTelegram(), startModel(script)]);
  onTestFinished(() => Promise.all([telegram.close(), model.close()]));
  const access = settings ?? { dmPolicy: "open", allowFrom: ["*"], groupPolicy: "open" };
  const install = createInstall({
    channels: { telegram: { botToken: TOKEN, apiRoot: telegram.url, ...access } },
    models: { providers: { fake: { baseUrl: model.url, apiKey: "loopback-only-key" } } },
    agents: { defaults: { model: "fake/echo" } },
    session: { dmScope: "per-channel-peer" },
    ...config,
  });
  return { ...install, telegram, model, texts: (chatId) => telegram.sentTo(chatId).map(({ text }) => text) };
}

const echo = (body) => `re: ${newText(body)}`;

/** A Telegram install that answers each message by itself, with `re: ` and its text. */
export async function createEchoInstall(config = {}) {
  const messages = { queue: { mode: "followup" }, ...config.messages };
  const rig = await createTelegramInstall({ ...config, messages }, echo);

  /** Writes a message, and resolves once it is acknowledged and the model is holding back its answer. */
  async function holdTurn(from, text) {
    const hold = createHold();
    rig.model.script = () => ((rig.model.script = echo), hold.promise);
    rig.telegram.dm(from, text);
    await until(() => rig.model.script === echo && rig.telegram.unconfirmed() === 0);
    return hold;
  }
  return { ...rig, holdTurn };
}
