// What test/released checks of the source, for the build: its commands, its types, and programs that import it by name.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { cliOf, commandsOf } from "../released/cli.mjs";
import { fixture, RELEASES, scenesOf, takeUp, unpack } from "../released/releases.ts";
import { startTelegram, TOKEN, user } from "../support/fake-telegram.ts";
import { sendJson, serve } from "../support/http.ts";
import { createInstall, until } from "../support/process.ts";
import { scratchDir } from "../support/scratch.ts";

/** Advice of a release that could not help, and what is said in its place. The cap holds in `collect` mode too. */
const CORRECTED = new Map([
  ['Raise messages.queue.cap, or set messages.queue.mode to "collect".', "Raise messages.queue.cap."],
]);
const corrected = (why) => (CORRECTED.has(why.advice) ? { ...why, advice: CORRECTED.get(why.advice) } : why);

function commandsOn(stateDir) {
  const cli = cliOf(resolve(), stateDir);
  return { cli, json: (...args) => JSON.parse(cli(...args, "--json")) };
}

/** Lets today's gateway finish what is open, and gives what it sent. */
async function sendsOf(left) {
  const { telegram, slack, clock, stop } = await takeUp(left);
  await clock.advance(60_000);
  await stop();
  return [...telegram.sent, ...slack.sent].map(({ to, text, media }) => ({ to, text, media }));
}

describe.each(RELEASES)("release %s", (release) => {
  it("has no command, argument or flag that today's lacks", () => {
    const released = readFileSync(fixture(release, "commands.txt"), "utf8").trim().split("\n");
    const today = commandsOf(commandsOn(scratchDir()).cli);
    expect(released).toContain("chartroom sessions list --agent <x>");
    expect(released.filter((line) => !today.includes(line))).toEqual([]);
  });

  describe.each(scenesOf(release))("in %s", (scene) => {
    function expectReports({ json }, seen) {
      // A release may have had nothing to say, because its own `why` threw.
      expect(seen.why ? json("why", "--limit", "1000") : []).toMatchObject(seen.why?.map(corrected) ?? []);
      expect(json("failed", "list")).toMatchObject(seen.failed);
      expect(json("pairing", "list", "slack")).toMatchObject(seen.pairing);
      expect(json("sessions", "list")).toMatchObject(seen.sessions);
    }

    it("reports and exports what the release did, and replays its journals, also once they have gone on", async () => {
      const left = unpack(release, scene);
      const { cli, json } = commandsOn(left.stateDir);
      expectReports({ json }, left.seen);
      const replayed = (key) => json("replay", key).steps.map(({ id }) => id);
      const recorded = (key) => left.seen.recordings[key].entries.map(({ id }) => id);
      for (const { key } of left.seen.sessions) {
        const lines = cli("sessions", "export", key).trim().split("\n");
        expect(lines.map((line) => JSON.parse(line))).toMatchObject(left.seen.exports[key]);
        expect(replayed(key)).toEqual(recorded(key));
      }
      await sendsOf(left);
      for (const { key, state } of left.seen.sessions.filter((session) => session.state !== "idle"))
        expect(replayed(key).length, `${key} was ${state}`).toBeGreaterThan(recorded(key).length);
    });

    it("restores the release's backup, and goes on from it as from the kill", async () => {
      const left = unpack(release, scene);
      const stateDir = join(left.folder, "restored");
      const commands = commandsOn(stateDir);
      commands.cli("restore", left.backup);
      expectReports(commands, left.seen);
      expect(await sendsOf({ ...left, stateDir })).toEqual(await sendsOf(left));
    });
  });

  it("has failures and a pairing request that today's commands take up while no gateway runs", async () => {
    const [settled, replies] = [unpack(release, "settled"), unpack(release, "replies")];
    for (const { stateDir, seen } of [settled, replies]) {
      const { cli, json } = commandsOn(stateDir);
      cli("failed", "retry", ...seen.failed.map(({ id }) => id));
      expect(json("failed", "list")).toEqual([]);
    }
    commandsOn(settled.stateDir).cli("pairing", "approve", "slack", settled.seen.pairing[0].code);

    expect(await sendsOf(replies)).toContainEqual({ to: "givenUp", text: "Nobody hears this." });
    const { telegram, slack, clock, ask } = await takeUp(settled, { afterMs: 60_000 });
    await clock.advance(1000);
    expect([telegram.texts("failed"), telegram.texts("setAside")]).toEqual([
      [expect.stringMatching(/this fails$/)],
      ["re: this crashes"],
    ]);
    expect(await ask("and now?", { from: "stranger", on: slack })).toEqual(["re: and now?"]);
  });
});

it("type-checks the programs of every release", () => {
  const { status, stdout } = spawnSync("node_modules/.bin/tsc", ["-p", "test/released"], { encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});

describe("the programs of release 0.1.0", () => {
  // From inside this package, "chartroom" is its build.
  const programAt = (path, env) => createInstall(undefined, env, [process.execPath, fixture("0.1.0", path)]);

  it("passes the manual's test", async () => {
    expect(await programAt("manual/library-6.js").run([])).toMatchObject({ code: 0 });
  });

  it("sends from an embedded gateway, with the README's config", async () => {
    const telegram = await startTelegram();
    onTestFinished(telegram.close);
    telegram.dm(user(123456789), "a bot may only write to someone who has written to it");
    const install = programAt("manual/library-4.js", { CHARTROOM_GATEWAY_PORT: "0" });
    writeFileSync(join(install.home, "readme.json5"), readFileSync(fixture("0.1.0", "manual/readme-1.json5")));
    const channels = { telegram: { botToken: TOKEN, apiRoot: telegram.url, dmPolicy: "disabled" } };
    writeFileSync(join(install.home, "bot.json5"), JSON.stringify({ $include: "./readme.json5", channels }));
    expect(await install.run([])).toMatchObject({ code: 0 });

    // The program may stop before its channel has connected, and the text then goes out at the next start.
    const config = join(install.home, "bot.json5");
    createInstall(undefined, { CHARTROOM_STATE_DIR: join(install.home, "state") }).launch([
      "gateway",
      "--port",
      "0",
      "--config",
      config,
    ]);
    await until(() => telegram.sentTo(123456789).length > 0);
    expect(telegram.sentTo(123456789)).toMatchObject([{ text: expect.stringContaining("green") }]);
  });

  it("chats over the socket, and finds the console's files", async () => {
    const { url, token } = await createInstall().gateway();
    const source = readFileSync(fixture("0.1.0", "manual/webchat-2.js"), "utf8");
    const client = source
      .replace("127.0.0.1:18789", new URL(url).host)
      .replace('"ws"', JSON.stringify(resolve("node_modules/ws/wrapper.mjs")));
    expect(client).toContain(new URL(url).host);
    const program = createInstall(undefined, { TOKEN: token }, [process.execPath, "--input-type=module"]);
    expect(await program.run([], client)).toMatchObject({ code: 0, stdout: expect.stringContaining("Hello") });

    for (const path of ["/", "/main.js", "/style.css", "/inspector", "/inspector.js", "/inspector.css"])
      expect((await fetch(url + path)).status, path).toBe(200);
  });

  it("runs the help desk", async () => {
    const replies = [];
    const desk = await serve((_, response, body) => sendJson(response, 200, replies.push(JSON.parse(body))));
    onTestFinished(desk.close);
    const env = { HELPDESK_TOKEN: "loopback-only", HELPDESK_REPLY_URL: desk.url, CHARTROOM_GATEWAY_PORT: "0" };
    const program = programAt("examples/custom-channel/main.js", env).launch([]);
    await until(() => program.stdout || program.child.exitCode !== null);
    expect(program.stdout || program.stderr).toContain("webhook is http://");

    const body = JSON.stringify({ id: "1", customer: "c1", text: "my order is late" });
    const request = { method: "POST", headers: { authorization: "Bearer loopback-only" }, body };
    await until(async () => (await fetch(/http:\S+/.exec(program.stdout)[0], request)).ok);
    await until(() => replies.length > 0);
    expect(replies).toEqual([{ customer: "c1", text: expect.stringContaining("my order is late") }]);
    expect(await program.kill("SIGTERM")).toBe(0);
  });
});
