// What two gateways of a release are made to do on a cluster before both are killed. Each chat is one case.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import sharp from "sharp";
import { newText, startModel } from "../support/fake-model.ts";
import { BOT, startTelegram, TOKEN, user } from "../support/fake-telegram.ts";
import { freePort } from "../support/ports.ts";

export const CHATS = {
  talked: 1,
  photo: 2,
  /** The other agent's. */
  support: 3,
  paired: 4,
  stranger: 5,
  unsent: 6,
  running: 7,
  debouncing: 8,
  room: -100,
};

const configOf = (telegram, model, debounceMs) => ({
  channels: {
    telegram: {
      botToken: TOKEN,
      apiRoot: telegram.url,
      dmPolicy: "pairing",
      allowFrom: ["talked", "photo", "support", "unsent", "running", "debouncing"].map((name) => String(CHATS[name])),
      groupPolicy: "open",
      streaming: { mode: "off" },
    },
  },
  models: { providers: { fake: { baseUrl: model.url, apiKey: "loopback-only-key" } } },
  agents: { defaults: { model: "fake/echo", maxConcurrent: 32 }, entries: { main: { default: true }, support: {} } },
  bindings: [{ agentId: "support", match: { channel: "telegram", peer: { kind: "direct", id: `${CHATS.support}` } } }],
  session: { dmScope: "per-channel-peer" },
  messages: { queue: { mode: "followup" }, inbound: { debounceMs } },
});

async function until(check) {
  for (const end = Date.now() + 60_000; !(await check()); await sleep(50))
    if (Date.now() > end) throw new Error(`Gave up waiting for ${check}`);
}

async function startBalancer(ports) {
  let turn = 0;
  const server = createServer((client) =>
    pipeline(client, connect(ports[turn++ % ports.length], "127.0.0.1"), client, () => {}),
  );
  await once(server.listen(await freePort(), "127.0.0.1"), "listening");
  return server;
}

function gatewayOf(build, stateDir, cluster) {
  const options = { env: { HOME: stateDir, CHARTROOM_STATE_DIR: stateDir } };
  const bin = join(build, "dist/cli.js");
  mkdirSync(stateDir, { recursive: true });
  const gateway = {
    stateDir,
    log: "",
    cli: async (...args) => (await promisify(execFile)(process.execPath, [bin, ...args], options)).stdout,
    configure(config) {
      writeFileSync(join(stateDir, "chartroom.json5"), JSON.stringify({ ...config, cluster }, null, 2));
    },
    async start() {
      const child = spawn(process.execPath, [bin, "gateway", "--port", String(await freePort())], options);
      const ended = once(child, "close");
      gateway.kill = () => (child.kill("SIGKILL"), ended);
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (gateway.log += text));
      await until(() => gateway.log.includes("joined the cluster"));
    },
  };
  return gateway;
}

/**
 * Plays the scene on a build, with state directories under `folder`, and resolves with the gateways still running.
 * `kill` ends them and the balancer, and `close` the fake Telegram and model too.
 */
export async function playCluster({ build, restate, name, folder }) {
  const echo = (body) => (newText(body).includes("think hard") ? new Promise(() => {}) : `re: ${newText(body)}`);
  const [telegram, model] = await Promise.all([startTelegram(), startModel(echo)]);
  const ports = [await freePort(), await freePort()];
  const balancer = await startBalancer(ports);
  const advertise = `http://127.0.0.1:${balancer.address().port}`;
  const gateways = ports.map((port, index) =>
    gatewayOf(build, join(folder, `gateway${index}`), { ...restate.block, name, advertise, port }),
  );
  const kill = () => (balancer.close(), Promise.all(gateways.map((gateway) => gateway.kill?.())));
  const close = () => Promise.all([kill(), telegram.close(), model.close()]);
  const photo = await sharp({ create: { width: 8, height: 8, channels: 3, background: "red" } })
    .png()
    .toBuffer();

  const { cli } = gateways[0];
  const write = (chat, ...message) => telegram.dm(user(chat), ...message);
  async function answered(chat, act) {
    const before = telegram.sentTo(chat).length;
    await act();
    await until(() => telegram.sentTo(chat).length > before);
  }
  const ask = (chat, ...message) => answered(chat, () => write(chat, ...message));
  const fateIs = (text, fate) =>
    until(async () => JSON.parse(await cli("why", text, "--json").catch(() => "[]"))[0]?.fate === fate);

  try {
    for (const gateway of gateways) gateway.configure(configOf(telegram, model, 0));
    await Promise.all(gateways.map((gateway) => gateway.start()));

    // More commits than a session keeps.
    for (let turn = 1; turn <= 8; turn++) await ask(CHATS.talked, `it's "café" № ${turn} 🙂`);
    await ask(CHATS.photo, "look", telegram.photo(photo));
    await ask(CHATS.support, "my order is late");

    await answered(CHATS.room, () => telegram.group(CHATS.room, user(CHATS.talked), `@${BOT.username} hello`));
    for (const text of ["lunch?", "noodles"]) telegram.group(CHATS.room, user(CHATS.talked), text);

    await ask(CHATS.paired, "let me in");
    await until(async () => JSON.parse(await cli("pairing", "list", "telegram", "--json")).length > 0);
    const [{ code }] = JSON.parse(await cli("pairing", "list", "telegram", "--json"));
    await cli("pairing", "approve", "telegram", code);
    await ask(CHATS.stranger, "me too");
    await ask(CHATS.paired, "thank you");

    await answered(CHATS.talked, () => cli("send", "--channel", "telegram", "--to", `${CHATS.talked}`, "Notice."));

    write(CHATS.running, "think hard");
    await until(() => model.requests.some(({ body }) => newText(body).includes("think hard")));
    write(CHATS.running, "and then this");
    await fateIs("and then this", "queued");

    const when = ({ chat_id: chat }) => Number(chat) === CHATS.unsent;
    telegram.fail("sendMessage", { hang: "before", when });
    write(CHATS.unsent, "anyone there?");
    await until(() => telegram.calls.some(({ status }) => status === "hung"));

    for (const gateway of gateways) gateway.configure(configOf(telegram, model, 60_000));
    await until(() => gateways.every(({ log }) => log.includes("the new config is in force")));
    write(CHATS.debouncing, "about the trip");
    await fateIs("about the trip", "debouncing");
    // For the cursor, and for both copies to have it all.
    await until(() => telegram.unconfirmed() === 0);
    await sleep(2000);
  } catch (error) {
    await close();
    throw new Error(gateways.map(({ log }) => log).join("\n"), { cause: error });
  }
  model.script = (body) => `re: ${newText(body)}`;
  return { gateways, advertise, telegram, model, photo, kill, close };
}
