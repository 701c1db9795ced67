import { describe, expect, it, vi } from "vitest";
import { ChannelError } from "../../../channels/contract.ts";
import { failing, newTexts } from "../../support/scripted-model.ts";
import { startConsole } from "../../src/server/console/support.ts";
import { OPEN } from "../../support/harness.ts";

const on = (settings, channel = "test") => ({ channels: { [channel]: settings } });
const CLOSED = on({ dmPolicy: "allowlist", allowFrom: ["friend"] });

async function start(config) {
  const { h, port, watch } = await startConsole(config);
  const page = async (query = "") => (await port.request(`/api/unanswered?${query}`)).json();
  const post = async (path, body) => (await port.request(`/api/${path}`, { body }).finally(h.settle)).json();
  return {
    h,
    port,
    page,
    post,
    rows: async (query) => (await page(query)).messages,
    retry: (id) => post("failed/retry", { id }),
    waiting: async () => (await (await watch("overview")).current()).waiting,
  };
}

async function crowd(h) {
  const hold = h.model.hold();
  for (const text of ["first", "it", "more"]) await h.dm(text);
  hold.release("done");
  await h.advance(5000);
}

describe("the unanswered", () => {
  it.each([
    ["refused", CLOSED, (h) => h.dm("it"), 0],
    ["failed", {}, (h) => (h.model.queue(failing("auth")), h.dm("it")), 1],
    ["dropped", { messages: { queue: { mode: "followup", cap: 1, drop: "old" } } }, crowd, 1],
    ["dropped", { messages: { queue: { mode: "followup", cap: 1 } } }, crowd, 0],
    ["withheld", { session: { sendPolicy: { default: "deny" } } }, (h) => h.dm("it"), 0],
    ["stopped", {}, async (h) => (h.model.hold(), await h.dm("it"), await h.dm("/stop"), h.advance(5000)), 0],
  ])("%# have a %s message until a retry answers it, once", async (fate, config, happen, failures) => {
    const { h, rows, retry, waiting } = await start(config);
    await happen(h);
    const listed = await rows();
    expect(listed).toMatchObject([{ fate, text: "it", sender: { id: "1" }, waits: failures > 0 }]);
    expect([await rows(`fate=${fate}`), await rows("fate=set_aside")]).toEqual([listed, []]);
    expect(await waiting()).toEqual({ approvals: 0, drafts: 0, takeovers: 0, pairing: 0, failures });

    await h.reload(on(OPEN));
    const results = await Promise.all([retry(listed[0].id), retry(listed[0].id)]);
    await h.advance(5000);
    expect(results.filter(({ error }) => error)).toHaveLength(1);
    expect([h.fates().at(-1), newTexts(h.model.requests.at(-1)).at(-1)]).toEqual(["answered", "it"]);
    expect([await rows(), await waiting()]).toEqual([
      [],
      { approvals: 0, drafts: 0, takeovers: 0, pairing: 0, failures: 0 },
    ]);
  });

  it("leave out refused reactions, the bot's own messages and what was deleted, whatever a sender writes", async () => {
    const { h, rows } = await start();
    await h.dm("", { type: "reaction", messageId: "x", emoji: "👍" });
    await h.dm("echo", { sender: { id: "me", isSelf: true } });
    h.model.queue(failing("auth"), failing("auth"));
    const { id } = await h.dm("oops");
    await h.dm("", { type: "deletion", messageId: id });
    const text = '"revised":"deleted" "about":{';
    await h.dm(text);
    expect(await rows()).toMatchObject([{ text, waits: true }]);
  });

  it("have an undelivered reply once, with its message, and a send that answers none", async () => {
    const { h, rows, post, retry } = await start(on({ ...OPEN, textChunkLimit: 3 }));
    h.channel.intercept = () => Promise.reject(new ChannelError("permanent", "blocked"));
    h.model.queue("one two");
    await h.dm("it");
    await h.advance(10);
    await post("send", { channel: "test", to: "9", text: "hey" });
    const listed = await rows("fate=failed");
    expect(listed).toMatchObject([
      { id: "main/send/3", reply: "hey" },
      { id: "main/1", text: "it", reply: "one", advice: expect.stringContaining("not blocked") },
    ]);
    h.channel.intercept = () => {};
    for (const { id } of listed) await retry(id);
    expect([h.channel.texts(), await rows()]).toEqual([["hey", "one", "two"], []]);
  });

  it("come in pages that have each once, across agents and sends of one moment", async () => {
    const bindings = [{ agentId: "work", match: { channel: "test", peer: { kind: "direct", id: "2" } } }];
    const { h, page, post } = await start({ ...CLOSED, agents: { entries: { main: {}, work: {} } }, bindings });
    h.channel.intercept = () => Promise.reject(new ChannelError("permanent", "blocked"));
    for (let n = 0; n < 4; n++) {
      for (const from of ["1", "2"]) await h.dm("hi", { from });
      await post("send", { channel: "test", to: "9", text: "hey" });
      await h.advance(n % 2);
    }
    const pages = [await page("limit=5")];
    while (pages.at(-1).next) pages.push(await page(`limit=5&before=${pages.at(-1).next}`));
    expect(pages.map(({ messages }) => messages.length)).toEqual([5, 5, 2]);
    expect(pages.flatMap(({ messages }) => messages)).toEqual((await page()).messages);
  });

  it("are read from indexes, and so are the sessions", async () => {
    const { h, page, waiting } = await start(CLOSED);
    await h.dm("hi");
    const { db, browsing } = h.store();
    const spies = ["all", "get"].map((method) => vi.spyOn(db, method));
    await Promise.all([page(), page("fate=waiting"), waiting()]);
    browsing.sessions(10);
    const queries = spies.flatMap((spy) => [...spy.mock.calls]).filter(([sql]) => !sql.includes("GROUP BY"));
    const steps = queries.flatMap(([sql, ...values]) => db.all(`EXPLAIN QUERY PLAN ${sql}`, ...values));
    expect(steps.map(({ detail }) => detail).filter((step) => /^SCAN \w+$|TEMP B-TREE/.test(step))).toEqual([]);
  });

  it.each(["fate=answered", "limit=0", "before=x", "before=1:x"])("are not listed for %s", async (query) => {
    const { port } = await start();
    expect((await port.request(`/api/unanswered?${query}`)).status).toBe(400);
  });

  it("need the secret", async () => {
    const { port } = await start();
    for (const path of ["unanswered", "pairing"])
      expect((await port.request(`/api/${path}`, { headers: {} })).status).toBe(401);
  });

  it("stop waiting when they are dismissed, and can still be retried", async () => {
    const { h, rows, post, retry, waiting } = await start();
    h.model.queue(failing("auth"), failing("auth"), failing("auth"));
    for (const text of ["a", "b", "c"]) await h.dm(text);
    expect(await post("failed/dismiss", { id: "main/2" })).toEqual({ dismissed: 1 });
    expect((await rows("fate=waiting")).map(({ text }) => text)).toEqual(["c", "a"]);
    expect(await post("failed/dismiss", { all: true })).toEqual({ dismissed: 2 });
    await retry("main/2");
    expect([(await waiting()).failures, h.fates().at(-1), (await rows()).length]).toEqual([0, "answered", 2]);
  });
});

describe("a retry of a refused message", () => {
  it("stores nothing and tells the sender nothing while it is still refused", async () => {
    const { h, retry } = await start(on({}));
    await h.dm("it");
    expect((await retry("main/1")).error).toMatch(/refused again: the sender is not paired .*dmPolicy/);
    expect([h.fates(), h.channel.texts().length]).toEqual([["refused"], 1]);
  });

  it("is refused again for a command that the sender may not give", async () => {
    const { h, retry } = await start(CLOSED);
    await h.dm("/new");
    await h.reload({ ...on(OPEN), commands: { allowFrom: { test: ["2"] } } });
    expect((await retry("main/1")).error).toContain("may not give commands");
    expect(h.fates()).toEqual(["refused"]);
  });

  it("is judged by its sender's roles and its mention", async () => {
    const { h, retry } = await start(on({}, "discord"));
    const sender = { id: "1", roles: ["5"] };
    for (const mention of [true, false]) await h.inRoom("it", { mention, guildId: "g", sender });
    await h.reload(on({ guilds: { g: { roles: ["5"] } } }, "discord"));
    await retry("main/1");
    expect((await retry("main/2")).verdict).toMatchObject({ fate: "history", reason: "the room needs a mention" });
    expect(h.fates()).toEqual(["refused", "refused", "answered", "history"]);
  });

  it("says what the excerpt lacks", async () => {
    const { h, rows, retry } = await start(CLOSED);
    await h.dm("x".repeat(501), { attachments: [{ kind: "image", ref: "a" }] });
    const caveat = "Only an excerpt was kept, so a retry lacks the end of its text and its files.";
    expect(await rows()).toMatchObject([{ caveat }]);
    await h.reload(on(OPEN));
    expect(await retry("main/1")).toMatchObject({ id: "main/2", caveat });
  });

  it.each([
    ["no text", "", { attachments: [{ kind: "image", ref: "a" }] }],
    ["no setting refused it", "it", { refusal: "the platform says that it is spam" }],
  ])("is not offered with %s", async (words, text, fields) => {
    const { h, rows, retry } = await start(CLOSED);
    await h.dm(text, fields);
    await h.reload(on(OPEN));
    const [{ obstacle }] = await rows();
    expect([obstacle, await retry("main/1")]).toEqual([expect.stringContaining(words), { error: obstacle }]);
  });

  it("does not go to an agent that the chat is no longer bound to", async () => {
    const { h, retry } = await start(CLOSED);
    await h.dm("it");
    const bindings = [{ agentId: "guest", match: { channel: "test" } }];
    await h.reload({ ...on(OPEN), agents: { entries: { main: {}, guest: {} } }, bindings });
    expect((await retry("main/1")).error).toContain("another session");
    expect(h.model.requests).toEqual([]);
  });

  it("is what the advice says once its sender has been approved", async () => {
    const { h, rows, post, retry } = await start(on({}));
    await h.dm("it");
    const [{ code }] = h.gateway.stores.shared.pairing.waiting("test", h.clock.now());
    await post("pairing/reject", { channel: "test", code });
    expect((await rows())[0].advice).toContain("--rejected");
    await post("pairing/approve", { channel: "test", code });
    expect((await rows())[0].advice).toContain("approved since");
    await retry("main/1");
    expect(h.channel.texts().at(-1)).toBe("re: it");
  });
});
