import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { irc } from "../../../channels/irc/definition.ts";
import { failureOf, open, soon } from "../../channels/account.ts";
import { directoryWith } from "../../src/config/support.ts";
import { describeContract } from "../../support/contract.ts";
import { IRC_LACKS, IRC_UNPUBLISHED } from "../../support/peers/irc.ts";
import { startNgircd } from "../../support/peers/ngircd.ts";
import { createInstall } from "../../support/process.ts";
import { PROXIES } from "../../support/proxies.ts";
import { installWith, outputOf } from "./install.ts";

describeContract("IRC against ngIRCd", {
  definition: irc,
  unpublished: IRC_UNPUBLISHED,
  cannot: {
    ...IRC_LACKS,
    redelivery: "IRC delivers a line once or not at all",
    rateLimit: "ngIRCd slows a client down and refuses nothing",
    permanentError: "ngIRCd cannot be told to refuse just one line",
  },
  losesOnCrash: "IRC has no acknowledgements",
  patienceMs: 30_000,
  async startPeer() {
    const server = await startNgircd();
    const ana = await server.person("ana");
    return {
      settings: { ...server.settings, lineIntervalMs: 0 },
      badCredentials: { password: "not-the-password" },
      write: (text) => ana.write(`PRIVMSG bot :${text}`),
      replies: ana.texts,
      disconnect: () => ["OPER operator operator", "KILL bot :Testing"].forEach(ana.write),
      close() {},
    };
  },
});

test("over TLS, and paced for a server that throttles, a long reply reaches a room whole and gives no command", async () => {
  const server = await startNgircd({ throttles: true });
  const [nick, asker, room] = ["b".repeat(30), "a".repeat(30), `#${"r".repeat(49)}`];
  const person = await server.person(asker);
  person.write(`JOIN ${room}`);
  await person.sees(/ JOIN /);
  const groups = { [room]: { allowFrom: [`${asker}!~${asker.slice(0, 18)}@127.0.0.1`] } };
  const settings = { ...server.settings, tls: undefined, port: server.tlsPort, nick, channels: [room], groups };
  const install = await installWith({ irc: settings }, { NODE_EXTRA_CA_CERTS: server.certificate });
  const text = Array.from({ length: 1000 }, (_, index) => String.fromCodePoint(0x4e00 + index)).join("");
  install.model.script = () => `${text}\r\nQUIT :bye\nend`;
  await install.gateway();

  await person.sees(new RegExp(`^:${nick}!\\S+ JOIN `));
  person.write(`PRIVMSG ${room} :${nick}: at length`);
  await person.sees(/ :end$/);
  expect(person.texts().join("")).toBe(`${asker}: ${text}QUIT :byeend`);
  expect(Math.max(...person.messages().map((line) => Buffer.byteLength(`${line}\r\n`)))).toBeLessThanOrEqual(512);
});

test.each(Object.keys(PROXIES))("TLS through %s checks the certificate, and then signs on", async (program) => {
  const [server, proxy] = [await startNgircd(), await PROXIES[program]()];
  const settings = { ...server.settings, tls: true, host: "chat.test", port: server.tlsPort, proxy: proxy.url };
  const env = { NODE_EXTRA_CA_CERTS: server.certificate };
  const probe = (host) => createInstall({ channels: { irc: { ...settings, host } } }, env).json(["doctor", "--probe"]);
  const [right, wrong] = await Promise.all([probe("chat.test"), probe("tools.test")]);
  expect(right.probes.at(-1)).toMatchObject({ status: "ok", detail: "bot on chat.test" });
  expect(wrong.findings[0].problem).toContain("does not match certificate");
});

test("a certificate that nobody vouches for is refused", async () => {
  const server = await startNgircd();
  const { connect } = await open(irc, { ...server.settings, tls: true, port: server.tlsPort });
  await expect(connect()).rejects.toThrow(/self.signed certificate/);
});

test("a line to nobody, or to a room where the bot may not speak, fails for good", async () => {
  const server = await startNgircd();
  const ana = await server.person("ana");
  ["JOIN #quiet", "MODE #quiet +m"].forEach(ana.write);
  await ana.sees(/ MODE #quiet \+m/);
  const { connect, send } = await open(irc, { ...server.settings, channels: ["#quiet"] });
  await connect();
  expect([await failureOf(send("nobody", "hello")), await failureOf(send("#quiet", "hello"))]).toMatchObject([
    { failure: "permanent", message: expect.stringContaining("401") },
    { failure: "permanent", message: expect.stringContaining("404") },
  ]);
});

test("each way in which a room turns the bot away is warned of, and an invitation gets it in", async () => {
  const server = await startNgircd();
  const ana = await server.person("ana");
  const modes = { "#banned": "+b bot!*@*", "#private": "+i", "#locked": "+k right", "#full": "+l 1" };
  for (const [room, mode] of Object.entries(modes)) [`JOIN ${room}`, `MODE ${room} ${mode}`].forEach(ana.write);
  await ana.sees(/ MODE #full \+l/);
  const { connect } = await open(irc, { ...server.settings, channels: Object.keys(modes) });
  const { warnings } = await connect();
  await soon(() => warnings.size === 4);
  expect(Object.fromEntries(warnings)).toEqual({
    "#banned": expect.stringMatching(/474.*lift the ban/),
    "#private": expect.stringMatching(/473.*invite the bot/),
    "#locked": expect.stringMatching(/475.*right key/),
    "#full": expect.stringMatching(/471.*is full/),
  });
  ana.write("INVITE bot #private");
  await soon(() => warnings.size === 3);
  expect(await ana.sees(/^:bot!\S+ JOIN /)).toContain("#private");
});

test("after a kick, status says so until the bot is back, and it answers there again", async () => {
  const server = await startNgircd();
  const ana = await server.person("ana");
  ana.write("JOIN #team");
  await ana.sees(/ JOIN /);
  const install = await installWith({ irc: { ...server.settings, channels: ["#team"], groupPolicy: "open" } });
  await install.gateway();
  await ana.sees(/^:bot!\S+ JOIN /);
  const status = async () => (await install.run(["status"])).stdout;

  // The ban keeps it out for as long as `status` takes to start.
  ["MODE #team +b bot!*@*", "KICK #team bot :Too chatty"].forEach(ana.write);
  await ana.sees(/ KICK /);
  expect(await status()).toMatch(/Kicked out of #team by ana \("Too chatty"\)|Could not join #team \(474/);
  ana.write("MODE #team -b bot!*@*");
  await expect.poll(() => ana.seen(/^:bot!\S+ JOIN /), { timeout: 40_000 }).toHaveLength(2);
  ana.write("PRIVMSG #team :bot: ping");
  await ana.sees(/ :ana: pong$/);
  expect(await status()).not.toContain("#team");
});

test("from environment variables alone, a stranger pairs and is answered", async () => {
  const server = await startNgircd();
  const { host, port, password } = server.settings;
  const env = { IRC_HOST: host, IRC_PORT: String(port), IRC_TLS: "false", IRC_NICK: "bot", IRC_PASSWORD: password };
  const install = await installWith({}, { ...env, IRC_CHANNELS: "#lobby" });
  const ana = await server.person("ana");
  ana.write("JOIN #lobby");
  await ana.sees(/ JOIN /);
  const gateway = await install.gateway();
  await ana.sees(/^:bot!\S+ JOIN /);
  ana.write("PRIVMSG bot :hello");
  const code = /pairing approve irc (\w+)/.exec(await ana.sees(/pairing approve irc/))[1];
  expect(await install.run(["pairing", "approve", "irc", code])).toMatchObject({ code: 0 });
  ana.write("PRIVMSG bot :ping");
  await ana.sees(/ :pong$/);
  expect(outputOf(gateway)).not.toContain(password);
});

test("a nick leads to the conversation of whoever has it", async () => {
  const server = await startNgircd();
  const ana = await server.person("Ana");
  const { adapter, connect } = await open(irc, { ...server.settings, lineIntervalMs: 0 });
  const { received } = await connect();
  const locate = (to) => adapter.locate({ to, signal: AbortSignal.timeout(10_000) });
  ["OPER operator operator", "AWAY :Lunch", "PRIVMSG bot :hi"].forEach(ana.write);
  const { peer } = await soon(() => received[0]);
  expect(await locate("ana")).toEqual({ peer });
  await expect(locate("nobody")).rejects.toThrow("Nobody has the nick nobody");
});

test("a rule for a nick or a mask holds, and one that names no tool is warned of", async () => {
  const server = await startNgircd();
  const root = directoryWith();
  const program = join(process.cwd(), "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
  const files = {
    command: process.execPath,
    args: [program, root],
    toolFilter: { exclude: ["files__move_file", "mv"] },
  };
  const toolsBySender = {
    "id:raj": { deny: ["write"] },
    "*!~bo@127.0.0.1": { deny: ["files__write*", "wirte_file", "edit", "cron"] },
  };
  const groups = { "#Team": { allowFrom: ["*!~raj@127.0.0.1", "*!~bo@127.0.0.1", "*!~ana@127.0.0.1"], toolsBySender } };
  const settings = { ...server.settings, channels: ["#team"], groups, lineIntervalMs: 0 };
  const install = await installWith({ irc: settings }, {}, { mcp: { servers: { files } } });
  const people = await Promise.all(
    ["raj", "bo", "ana"].map(async (nick) => ({ nick, person: await server.person(nick) })),
  );
  for (const { person } of people) person.write("JOIN #team");
  await people[0].person.sees(/ JOIN /);
  const gateway = await install.gateway();
  await people[0].person.sees(/^:bot!\S+ JOIN /);

  for (const { nick, person } of people) {
    const write = { name: "files__write_file", args: { path: join(root, nick), content: "" } };
    install.model.script = ({ messages }) => (messages.at(-1).role === "tool" ? "done" : { toolCalls: [write] });
    person.write("PRIVMSG #team :bot: write");
    await person.sees(new RegExp(` :${nick}: done$`));
  }
  expect(readdirSync(root)).toEqual(["ana"]);
  const probed = (await install.json(["doctor", "--probe"])).findings.filter(({ check }) => check === "probe");
  expect(probed).toMatchObject([
    { problem: expect.stringContaining('no tool is called "wirte_file"'), fix: 'Write "write_file".' },
    { problem: expect.stringContaining("toolFilter.exclude[1]: never matches") },
  ]);
  expect(outputOf(gateway)).toMatch(/never matches: no tool is called .*wirte_file/);
  expect(await install.run(["block", "--channel", "irc", "--sender", "nobody"])).toMatchObject({
    stderr: expect.stringContaining("would keep nobody out"),
  });
});
