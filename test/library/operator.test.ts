import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { ModelError } from "../../src/index.ts";
import { OPERATIONS } from "../../src/operator/operations.ts";
import { createHome } from "../support/embedded.ts";
import { OPEN } from "../support/harness.ts";
import { calling, createTool } from "../support/tools.ts";

const key = "agent:main:main";

async function start(config, options) {
  const home = createHome();
  const gateway = await home.start({ config: { channels: { test: OPEN }, ...config }, ...options });
  return { home, gateway, done: home.settled };
}

describe("the library as an operator", () => {
  it("answers approvals from a listener", async () => {
    const [write, seen] = [createTool("write"), []];
    const { home, gateway } = await start({ tools: { ask: ["write"] } }, { tools: [write] });
    gateway.on("approval", async ({ id, status, answeredBy, arguments: args }) => {
      seen.push([status, answeredBy]);
      if (status !== "waiting") return;
      seen.push((await gateway.approvals.list()).map(({ tool }) => tool));
      await (args.isSafe ? gateway.approvals.approve({ id }) : gateway.approvals.deny({ id, by: "Ann", reason: "no" }));
    });
    home.model.queue({ calls: [{ name: "write", args: { isSafe: true } }] }, calling("write"), "Done.");
    expect((await home.ask("go")).at(-1)).toBe("Done.");
    expect(write.calls).toHaveLength(1);
    const waited = [["waiting", undefined], ["write"]];
    expect(seen).toEqual([...waited, ["approved", "the operator (library)"], ...waited, ["denied", "Ann"]]);
  });

  it("edits, sends and discards drafts", async () => {
    const statuses = [];
    const on = { draft: ({ status }) => statuses.push(status) };
    const { home, gateway, done } = await start({ channels: { test: { ...OPEN, reviewReplies: true } } }, { on });
    await home.ask("one");
    await home.ask("two");
    const [first, second] = await gateway.drafts.list();
    await done(gateway.drafts.send({ id: first.id, text: "Better." }));
    await done(gateway.drafts.discard({ id: second.id }));
    expect([home.channel.texts(), statuses]).toEqual([["Better."], ["waiting", "waiting", "edited", "discarded"]]);
    expect([await gateway.drafts.list(), (await gateway.drafts.list({ all: true })).length]).toEqual([[], 2]);
  });

  it("takes over, replies and releases, and reads what was said", async () => {
    const statuses = new Set();
    const { home, gateway, done } = await start({}, { on: { takeover: ({ status }) => statuses.add(status) } });
    await home.ask("hello");
    await done(gateway.sessions.takeOver({ key, by: "Ann" }));
    expect([await home.ask("anybody?"), await gateway.takeovers.list()]).toMatchObject([[], [{ takenBy: "Ann" }]]);
    expect(await done(gateway.sessions.reply({ key, text: "Me.", by: "Ann" }))).toMatchObject({ status: "sent" });
    expect(await gateway.sessions.list()).toMatchObject([{ key, agentId: "main", state: "takenOver" }]);
    await done(gateway.sessions.release({ key }));
    const lines = await gateway.sessions.transcript({ key });
    expect(lines.slice(0, 4)).toMatchObject([
      { role: "user", text: "hello", channel: "test" },
      { role: "assistant", text: "re: hello" },
      { role: "user", text: "anybody?" },
      { role: "posted", text: "Me.", name: "Ann" },
    ]);
    expect(await gateway.sessions.transcript({ key, before: lines[2].id, limit: 1 })).toEqual([lines[1]]);
    expect([...statuses]).toEqual(["waiting", "released"]);
  });

  it("stops a run, resets a session and gives it a command", async () => {
    const { home, gateway, done } = await start();
    home.model.hold();
    await home.ask("hello");
    expect(await gateway.status()).toMatchObject({ state: "healthy", runsJobs: true, busySessions: { running: 1 } });
    await done(gateway.sessions.stop({ key }));
    await home.clock.advance(5000);
    expect([await gateway.why("hello"), await gateway.sessions.get({ key })]).toMatchObject([
      [{ fate: "stopped" }],
      { state: "idle" },
    ]);
    await done(gateway.sessions.reset({ key }));
    await home.ask("again");
    expect(home.model.requests.at(-1).messages).toHaveLength(1);
    expect((await done(gateway.sessions.command({ key, text: "/status" }))).reply).toContain("scripted");
  });

  it("retries and dismisses failures", async () => {
    const { home, gateway, done } = await start();
    const fail = () => Promise.reject(new ModelError("auth", "no key"));
    home.model.queue(fail, fail);
    await home.ask("one");
    await home.ask("two");
    const [first] = await gateway.failures.list();
    await done(gateway.failures.retry({ id: first.id }));
    expect(home.channel.texts().at(-1)).toBe("re: one");
    expect(await done(gateway.failures.dismiss({ all: true }))).toEqual({ dismissed: 1 });
    expect((await gateway.failures.unanswered()).messages).toMatchObject([{ text: "two", waits: false }]);
  });

  it("approves, revokes and rejects a stranger", async () => {
    const { home, gateway, done } = await start({ channels: { test: { dmPolicy: "pairing" } } });
    const knock = async () => {
      await home.ask("hello");
      return { channel: "test", code: (await gateway.pairing.list()).waiting[0].code };
    };
    await done(gateway.pairing.approve(await knock()));
    expect(await home.ask("in")).toEqual(["re: in"]);
    await done(gateway.pairing.revoke({ channel: "test", senderId: "1" }));
    await done(gateway.pairing.reject(await knock()));
    expect(await gateway.pairing.list()).toMatchObject({ waiting: [], approved: [], rejected: [{ senderId: "1" }] });
  });

  it("blocks and unblocks a sender", async () => {
    const { home, gateway, done } = await start();
    const sender = { channel: "test", senderId: "1" };
    await done(gateway.bans.block({ ...sender, reason: "spam" }));
    expect([await home.ask("hello"), await gateway.bans.list()]).toMatchObject([[], { blocks: [{ reason: "spam" }] }]);
    await done(gateway.bans.unblock(sender));
    expect(await home.ask("hello")).toEqual(["re: hello"]);
  });

  it("blocks, lists and unblocks", async () => {
    const { home, gateway, done } = await start();
    const target = { channel: "test", senderId: "1" };
    await done(gateway.bans.block({ ...target, reason: "spam" }));
    expect([await home.ask("hello"), await gateway.bans.list()]).toMatchObject([[], { blocks: [{ reason: "spam" }] }]);
    await done(gateway.bans.unblock(target));
    expect(await home.ask("back")).toEqual(["re: back"]);
  });

  it("reports usage", async () => {
    const { home, gateway } = await start();
    await home.ask("hello");
    expect(await gateway.usage({ by: ["sender"] })).toMatchObject({ by: { sender: [{ name: "test:1", input: 10 }] } });
    expect(await gateway.usage({ days: 3 })).toMatchObject({ total: { input: 10 } });
  });

  it("names a field that fits none of its forms", async () => {
    const { gateway } = await start();
    await expect(gateway.people.forget({ channel: "test" })).rejects.toThrow("people.forget: senderId: ");
    await expect(gateway.why({ id: 1 })).rejects.toThrow("why: about: ");
    await expect(gateway.why("x", { limit: "all" })).rejects.toThrow("why: limit: ");
    expect(await gateway.why(7)).toEqual([]);
  });

  it("exports, forgets and deletes", async () => {
    const { home, gateway, done } = await start({ session: { dmScope: "per-peer" } });
    const [person, other] = [{ channel: "test", senderId: "1" }, { key: "agent:main:direct:2" }];
    await home.ask("mine");
    await home.ask("theirs", { from: "2" });
    const lines = [];
    for await (const line of gateway.sessions.export(other)) lines.push(line);
    expect(lines).toMatchObject([
      { session: other },
      { entry: { said: [{ text: "theirs" }] } },
      { entry: { role: "assistant" } },
    ]);
    // These wait for files as well as for the clock.
    const ended = async (promise) => {
      let hasEnded = false;
      promise.finally(() => (hasEnded = true)).catch(() => {});
      await vi.waitUntil(() => home.clock.advance(100).then(() => hasEnded), { interval: 1, timeout: 20_000 });
      return promise;
    };
    expect((await ended(gateway.people.export(person))).items[0]).toMatchObject({ message: { text: "mine" } });
    await ended(gateway.people.forget(person));
    expect(await gateway.sessions.list()).toHaveLength(2);
    await ended(gateway.people.forget({ ...person, yes: true }));
    await ended(gateway.sessions.delete(other));
    expect(await done(gateway.sessions.list())).toEqual([]);
  });

  it("has a member for each of the operator's operations", async () => {
    const { gateway } = await start();
    const [originals, reached] = [{ ...OPERATIONS }, []];
    onTestFinished(() => void Object.assign(OPERATIONS, originals));
    for (const name of Object.keys(OPERATIONS))
      OPERATIONS[name] = { input: z.any(), run: async () => reached.push(name) };
    const { stop: _stop, reload: _reload, ...members } = gateway;
    const methods = Object.values(members).flatMap((member) =>
      typeof member === "object" ? Object.values(member) : (member ?? []),
    );
    await Promise.allSettled(methods.map(async (method) => method()));
    // Each member that reads catches up by itself.
    expect(Object.keys(OPERATIONS).filter((name) => !reached.includes(name))).toEqual(["catch-up"]);
  });

  it("names the field that is wrong, and rejects once it has stopped", async () => {
    const { home, gateway } = await start();
    const { sessions, approvals, failures } = gateway;
    for (const [call, problem] of [
      [() => approvals.approve("abc"), "approvals.approve: its argument: "],
      [() => approvals.deny(), "approvals.deny: id: "],
      [() => sessions.reply({ key, text: "a", chats: "x" }), 'Unrecognized key: "chats"'],
      [() => sessions.list({ limit: 0 }), "sessions.list: limit: "],
      [() => sessions.get({ key: "agent:main:nobody" }), "There is no session"],
      [() => sessions.stop({ key: "agent:main:nobody" }), "There is no session"],
      [() => sessions.command({ key, text: "hello" }), "text: expected a command"],
      [() => failures.dismiss({}), "failures.dismiss: id: "],
    ])
      await expect(call()).rejects.toThrow(problem);
    await home.stop();
    await expect(sessions.list()).rejects.toThrow("The gateway has stopped.");
  });
});
