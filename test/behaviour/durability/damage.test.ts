import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { agentDatabaseFile } from "../../../storage/agent/store.ts";
import { sharedDatabaseFile } from "../../../storage/shared/store.ts";
import { unstoredFile } from "../../../storage/unstored.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { dm } from "../../support/messages.ts";
import { leavesOf, pagesOf, zeroPage } from "../../support/pages.ts";
import { servePort } from "../../support/server.ts";

const NOTICE = expect.stringContaining("stored data is damaged");
const PEOPLE = Array.from({ length: 24 }, (_, index) => `p${index}`);
const CONFIG = {
  session: { dmScope: "per-peer" },
  agents: { defaults: { maxConcurrent: 2 }, entries: { main: { default: true }, other: {} } },
  bindings: [{ agentId: "other", match: { channel: "test", peer: { kind: "direct", id: "elsewhere" } } }],
};

const from = (person, text) => dm(person, text, { channel: "test" });
const textsTo = (h, person) => h.channel.sent.filter(({ to }) => to === person).map(({ text }) => text);
const errorsIn = (h) => h.logs.filter(({ level }) => level >= 50).map(({ msg }) => msg);
const mainFile = (h) => agentDatabaseFile(h.stateDir, "main");
const unstored = (h) =>
  existsSync(unstoredFile(h.stateDir))
    ? readFileSync(unstoredFile(h.stateDir), "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).message.Body)
    : [];

/** All in one batch, as a poll brings them. No time passes, so nothing here can have waited for a retry. */
async function allWrite(h, text, people = PEOPLE) {
  const messages = people.map((person) => from(person, text));
  await h.channel.link().receive(messages);
  await h.settle();
  return messages;
}

/** A gateway whose tables span several pages. */
async function busyGateway(config = {}) {
  const h = await startGateway({ ...CONFIG, ...config });
  await allWrite(h, "before ".repeat(40), [...PEOPLE, "elsewhere"]);
  h.channel.sent.length = 0;
  return h;
}

function zeroWhileRunning(h, page) {
  zeroPage(mainFile(h), page);
  // Or SQLite would go on with the copy in its cache.
  h.store().db.run("PRAGMA shrink_memory");
}

describe("a zeroed page of the sessions table", () => {
  it("fails only its own people, who are told, although all share a commit", async () => {
    const h = await busyGateway();
    await h.restart({ meanwhile: () => zeroPage(mainFile(h), leavesOf(mainFile(h), "sessions")[0]) });
    const messages = await allWrite(h, "after");

    const hit = PEOPLE.filter((_, index) => h.fate(messages[index]) === "set_aside");
    expect([hit.length > 0, hit.length < PEOPLE.length / 2]).toEqual([true, true]);
    for (const person of PEOPLE) expect(textsTo(h, person)).toEqual([hit.includes(person) ? NOTICE : "re: after"]);
    expect(errorsIn(h)).toEqual([expect.stringContaining(`${mainFile(h)} is damaged. Stop the gateway`)]);
    expect(h.gateway.host.isFailing).toBe(false);
  });

  it("brings a notice once a minute, and none for a redelivery", async () => {
    const h = await busyGateway();
    zeroWhileRunning(h, leavesOf(mainFile(h), "sessions")[0]);
    const first = await h.dm("a", { from: "p0" });
    await h.dm("b", { from: "p0" });
    await h.advance(60_000);
    await h.receive(first);
    expect(textsTo(h, "p0")).toEqual([NOTICE]);
    await h.dm("c", { from: "p0" });
    expect(textsTo(h, "p0")).toEqual([NOTICE, NOTICE]);
  });

  it.each(["while it runs", "before a restart"])("%s ends a run, tells its person and frees its slot", async (when) => {
    const h = await busyGateway({ agents: { ...CONFIG.agents, defaults: { maxConcurrent: 1 } } });
    const hold = h.model.hold();
    const [running, waiting] = await allWrite(h, "open", ["p0", PEOPLE.at(-1)]);
    const [page] = leavesOf(mainFile(h), "sessions");
    if (when === "before a restart") await h.restart({ meanwhile: () => zeroPage(mainFile(h), page) });
    else zeroWhileRunning(h, page);
    hold.release("too late");
    await h.settle();
    expect([h.fate(running), textsTo(h, "p0"), h.fate(waiting)]).toEqual(["set_aside", [NOTICE], "answered"]);
    expect(h.gateway.host.router.context.running).toEqual([]);
  });

  it("shows on the port, also after a restart, until a sound file is in its place", async () => {
    const h = await busyGateway();
    const sound = join(h.stateDir, "sound");
    const [page] = leavesOf(mainFile(h), "sessions");
    h.store().db.copyTo(sound);
    zeroWhileRunning(h, page);
    await h.dm("a", { from: "p0" });
    await h.restart();

    const { request } = await servePort(h.gateway);
    const file = "agents/main/agent/chartroom-agent.sqlite";
    const { status, text } = await request("/readyz", { headers: {} });
    expect([status, text.startsWith(`not ready\n${file} is damaged. Stop the gateway`)]).toEqual([503, true]);
    expect((await request("/api/status")).json()).toMatchObject({
      storageFailing: false,
      storageFaults: [{ file: mainFile(h), kind: "damaged", fix: expect.stringContaining("chartroom restore") }],
    });
    expect((await request("/metrics")).text).toContain(`chartroom_storage_fault{file="${file}",kind="damaged"} 1`);

    await h.restart({ meanwhile: () => copyFileSync(sound, mainFile(h)) });
    expect([h.gateway.stores.health.faults(), existsSync(`${mainFile(h)}.damaged`)]).toEqual([[], false]);
  });
});

it("an agent whose database cannot be opened keeps its messages in a plain file, and the other agent answers", async () => {
  const h = await busyGateway();
  await h.restart({ meanwhile: () => zeroPage(mainFile(h), { number: 1 }) });
  await allWrite(h, "after", ["p0", "elsewhere"]);
  expect([textsTo(h, "p0"), textsTo(h, "elsewhere"), unstored(h)]).toEqual([[NOTICE], ["re: after"], ["after"]]);
  await h.reload(CONFIG);
  await h.advance(6 * 60_000);
  expect(h.logs.filter(({ level }) => level >= 40)).toHaveLength(1);
});

it("damage sends no notice to a stranger, to a room's chatter, or where the send policy denies it", async () => {
  const sendPolicy = { rules: [{ action: "deny", match: { keyPrefix: "direct:muted" } }] };
  const channels = { test: { ...OPEN, dmPolicy: "allowlist", allowFrom: ["muted", "friend"] } };
  const h = await startGateway({ ...CONFIG, session: { dmScope: "per-peer", sendPolicy }, channels });
  await h.restart({ meanwhile: () => zeroPage(mainFile(h), { number: 1 }) });
  for (const person of ["stranger", "muted", "friend"]) await h.dm(person, { from: person });
  await h.inRoom("chatter", { from: "friend" });
  expect([h.channel.sent.map(({ to }) => to), unstored(h)]).toEqual([["friend"], ["muted", "friend", "chatter"]]);
});

it("the zeroed end of a long row, which SQLite does not notice, is reported too", async () => {
  const h = await busyGateway();
  await h.dm("long ".repeat(3000), { from: "p0" });
  const overflow = pagesOf(mainFile(h)).filter(({ name, type }) => name === "transcript" && type === "overflow");
  await h.restart({ meanwhile: () => zeroPage(mainFile(h), overflow.at(-1)) });
  await h.dm("again", { from: "p0" });
  expect(h.gateway.stores.health.faults()).toMatchObject([{ file: mainFile(h), kind: "damaged" }]);
});

it.each(["sqlite_schema", "cursors", "paired_senders", "owners", "pairing_requests"])(
  "with %s of the shared database zeroed, those whom the config admits are answered, and no stranger",
  async (table) => {
    const h = await startGateway({ channels: { test: { dmPolicy: "pairing", allowFrom: ["friend"] } } });
    const file = sharedDatabaseFile(h.stateDir);
    await h.restart({ meanwhile: () => zeroPage(file, leavesOf(file, table)[0]) });
    const sent = await allWrite(h, "hello", ["stranger", "friend"]);
    await h.channel.link().saveCursor("7");
    expect([sent.map((message) => h.fate(message)), h.channel.link().cursor()]).toEqual([["refused", "answered"], "7"]);
    expect(errorsIn(h)).toEqual([expect.stringContaining(`${file} is damaged`)]);
  },
);

it("a person whose open message is itself on a zeroed page is told, and so again when they write", async () => {
  const h = await busyGateway();
  h.model.hold();
  await h.dm("open", { from: "p0" });
  const page = leavesOf(mainFile(h), "messages").at(-1);
  await allWrite(h, "filler ".repeat(500), ["p1", "p2"]);
  await h.restart({ meanwhile: () => zeroPage(mainFile(h), page) });
  await h.advance(60_000);
  expect(textsTo(h, "p0")).toEqual([NOTICE]);
  const next = await h.dm("again", { from: "p0" });
  expect([textsTo(h, "p0"), h.fate(next), h.gateway.host.router.context.running]).toEqual([
    [NOTICE, NOTICE],
    "set_aside",
    [],
  ]);
});

describe("any zeroed page", () => {
  const seeds = Array.from({ length: Number(process.env.DAMAGE_SEEDS ?? 19) }, (_, seed) => seed);

  it.each(seeds)("leaves everyone with an answer or a notice, with seed %i", async (seed) => {
    const h = await busyGateway();
    const holds = [h.model.hold(), h.model.hold()];
    await allWrite(h, "open", PEOPLE.slice(0, 4));
    const pages = pagesOf(mainFile(h)).filter(({ name }) => !name.includes("legacy"));
    const names = [...new Set(pages.map(({ name }) => name))];
    const own = pages.filter(({ name }) => name === names[seed % names.length]);
    const round = Math.floor(seed / names.length);
    // The newest pages first, since they hold the open work.
    const page = own.at(-1 - (Math.floor(round / 2) % own.length));
    if ((seed + round) % 2) zeroWhileRunning(h, page);
    else await h.restart({ meanwhile: () => zeroPage(mainFile(h), page) });
    for (const hold of holds) hold.release("re: open");
    await h.settle();

    const about = JSON.stringify(page);
    await allWrite(h, "after", [...PEOPLE, "elsewhere"]);
    await h.advance(5000);
    expect(textsTo(h, "elsewhere"), about).toEqual(["re: after"]);
    const isAnswerOrNotice = (text) => /^re: after|is damaged|went wrong/.test(text);
    expect(
      PEOPLE.filter((person) => !textsTo(h, person).some(isAnswerOrNotice)),
      about,
    ).toEqual([]);
    expect(h.gateway.host.router.context.running, about).toEqual([]);
    expect(
      errorsIn(h).filter((text) => !text.includes("is damaged")),
      about,
    ).toEqual([]);
    expect(errorsIn(h).length, about).toBeLessThanOrEqual(1);
    await h.restart();
    await allWrite(h, "later", ["elsewhere"]);
    expect(textsTo(h, "elsewhere"), about).toEqual(["re: after", "re: later"]);
  });
});
