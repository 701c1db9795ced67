import { describe, expect, it, vi } from "vitest";
import { Database } from "../../../storage/database.ts";
import { markRunning } from "../../../storage/running-mark.ts";
import { Sqlite } from "../../../storage/sqlite.ts";
import { OPEN } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { createTool, sending } from "../../support/tools.ts";
import { startWithHook } from "../hooks/support.ts";
import { startWithPeople } from "../people/support.ts";

/**
 * Plays a scene in which the process dies just before or after one commit: from then on nothing is written, called or
 * sent. The platform then delivers again what was not acknowledged. Returns whether the scene got to that commit.
 */
async function playUntilCrash(h, { commit, side }, scene) {
  let [commits, isDead, hasDied] = [0, false, false];
  const { run } = Database.prototype;
  const spy = vi.spyOn(Database.prototype, "run").mockImplementation(function (sql, ...values) {
    const isFatal = sql === "COMMIT" && !isDead && ++commits === commit;
    if (isFatal && side === "before") isDead = true;
    if (isDead && !sql.startsWith("ROLLBACK")) throw new Sqlite.SqliteError("the process is gone", "SQLITE_FULL");
    const changes = run.call(this, sql, ...values);
    isDead ||= isFatal;
    return changes;
  });
  h.isDead = () => isDead;
  h.channel.intercept = () => isDead && new Promise(() => {});

  async function revive() {
    await h.restart({ meanwhile: () => (markRunning(h.stateDir), (isDead = false), (hasDied = true)) });
    await h.advance(1000);
  }
  async function deliver(from, text) {
    const message = dm(from, text, { channel: "test" });
    for (let isAcknowledged = false; !isAcknowledged;) {
      const received = h.channel.link().receive([message]);
      received.then(() => (isAcknowledged = !isDead)).catch(() => {});
      await h.advance(1000);
      if (isDead) await revive();
    }
    return message;
  }
  await scene(deliver);
  spy.mockRestore();
  await h.gateway.close();
  return hasDied;
}

/** Plays the scene once for each side of each of its commits, and once without a crash. */
async function atEveryCommit(start, scene) {
  for (let commit = 1; ; commit++) {
    for (const side of ["before", "after"]) {
      const h = await start();
      if (!(await playUntilCrash(h, { commit, side }, (deliver) => scene(h, deliver, `${side} commit ${commit}`))))
        return;
    }
  }
}

describe("a crash at any commit between a request and its tool's result", () => {
  async function start() {
    const runs = [];
    const tool = createTool("pay", { effect: "idempotent" });
    const pay = { ...tool, execute: (args, context) => (h.isDead() || runs.push(args), tool.execute(args, context)) };
    const h = await startWithPeople({ tools: { ask: ["pay"] } }, { tools: [pay] });
    h.model.script = ({ messages }) =>
      messages.at(-1).role === "user" ? { calls: [{ name: "pay", args: { sum: 5 } }] } : "done";
    return Object.assign(h, { runs });
  }

  /** Returns the results that the model got, each with how often the call had run. */
  async function endingsOf(command, status) {
    const endings = new Set();
    await atEveryCommit(start, async (h, deliver, when) => {
      const message = await deliver("1", "go");
      const id = h.waiting("approvals");
      expect([h.runs, h.channel.texts("boss").at(-1)], when).toEqual([[], expect.stringContaining(id)]);
      await deliver("boss", `${command} ${id}`);
      expect(h.list("approvals", true), when).toMatchObject([{ status, answeredBy: "test:boss" }]);
      expect(h.channel.texts("boss").at(-1), when).toMatch(/^(Approved|Denied) pay/);
      expect([h.fate(message), h.channel.texts("1").at(-1), h.state()], when).toEqual(["answered", "done", "idle"]);
      expect(
        h.transcript().filter(({ role }) => role === "toolResult"),
        when,
      ).toHaveLength(1);
      endings.add(`${h.runs.length}: ${/is done|unknown|denied/.exec(h.shown().at(-1))?.[0]}`);
    });
    return endings;
  }

  it("never runs an approved call twice, and tells the model if it may not have run", async () => {
    expect(await endingsOf("/approve", "approved")).toEqual(new Set(["0: unknown", "1: is done", "1: unknown"]));
  });

  it("never runs a denied call", async () => {
    expect(await endingsOf("/deny", "denied")).toEqual(new Set(["0: denied"]));
  });
});

it("a crash at any commit neither sends a draft unreviewed nor loses it", async () => {
  const channels = { test: { ...OPEN, reviewReplies: true, streaming: { mode: "partial" } } };
  const endings = new Set();
  await atEveryCommit(
    () => startWithPeople({ channels }),
    async (h, deliver, when) => {
      const message = await deliver("1", "go");
      const id = h.waiting("drafts");
      expect([h.channel.texts("1"), h.channel.texts("boss").at(-1)], when).toEqual([[], expect.stringContaining(id)]);
      await deliver("boss", `/approve ${id}`);
      expect([h.fate(message), h.state()], when).toEqual(["answered", "idle"]);
      expect(
        h.transcript().filter(({ role, unsent }) => role === "assistant" && !unsent),
        when,
      ).toHaveLength(1);
      endings.add(
        `${h.channel.texts("1")}${h.verdict(message).reason.includes("perhaps twice") ? " (uncertain)" : ""}`,
      );
    },
  );
  expect(endings).toEqual(new Set(["re: go", "re: go (uncertain)", "re: go,re: go (uncertain)"]));
});

it("a crash at any commit leaves a post to another chat in that chat's context, once", async () => {
  async function start() {
    const h = await startWithPeople({ session: { dmScope: "per-peer" } });
    h.model.script = ({ messages }) => (messages.at(-1).role === "user" ? sending("News", { target: "2" }) : "done");
    return h;
  }
  await atEveryCommit(start, async (h, deliver, when) => {
    await deliver("1", "tell 2");
    const lines = h.transcript("agent:main:direct:2").map(({ line }) => line.text);
    expect([h.channel.texts("2")[0], lines], when).toEqual(["News", ["News"]]);
  });
});

describe("a crash at any commit of a turn that a hook refuses", () => {
  it.each(["beforeTurn", "beforeSend"])("never gets round %s", async (name) => {
    await atEveryCommit(
      () => startWithHook(name),
      async (h, deliver, when) => {
        const message = await deliver("1", "bad");
        const seen = name === "beforeTurn" ? h.prompts() : h.requested();
        expect([h.fate(message), seen.includes("bad"), h.state()], when).toEqual(["refused", false, "idle"]);
        expect(h.channel.texts().at(-1), when).toMatch(/^I (cannot take|wrote an answer)/);
      },
    );
  });
});
