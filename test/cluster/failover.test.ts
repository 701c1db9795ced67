import { expect, it, onTestFinished } from "vitest";
import { createHold, newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { unhealthy } from "./support/balancer.ts";
import { createPair, patiently } from "./support/processes.ts";
import { startRestate } from "./support/restate.ts";

const CHATS = Array.from({ length: 12 }, (_, index) => 100 + index);
const MESSAGE_EVERY_MS = 200;
/** On a machine that cannot keep up, the backlog would grow without end and the test would be one of speed. */
const MOST_UNANSWERED = 48;

/** Writes to each chat in turn until it is stopped. */
function startLoad({ telegram, texts }) {
  const written = [];
  const timer = setInterval(() => {
    if (written.length - telegram.sent.length >= MOST_UNANSWERED) return;
    const chat = CHATS[written.length % CHATS.length];
    const text = `chat ${chat} message ${written.length}`;
    written.push({ chat, text, at: telegram.dm(user(chat), text).at });
  }, MESSAGE_EVERY_MS);
  const stop = () => clearInterval(timer);
  onTestFinished(stop);
  const replyTo = ({ chat, text }) => telegram.sentTo(chat).find((sent) => sent.text === `re: ${text}`);

  /** Waits until every chat has had an answer to something written from now on. Says when the first and last came. */
  async function nextRound() {
    const [from, start] = [written.length, performance.now()];
    const times = await patiently(() => {
      const replies = written.slice(from, from + CHATS.length).flatMap((message) => replyTo(message) ?? []);
      expect(replies).toHaveLength(CHATS.length);
      return replies.map(({ at }) => (at - start) / 1000);
    });
    return `first reply after ${Math.min(...times).toFixed(1)} s, every chat after ${Math.max(...times).toFixed(1)} s`;
  }

  /** Returns how many replies came twice. */
  async function checkAllAnswered() {
    stop();
    await patiently(() => expect(written.filter((message) => !replyTo(message))).toEqual([]));
    let repeats = 0;
    for (const chat of CHATS) {
      const once = texts(chat).filter((text, index, all) => text !== all[index - 1]);
      expect(once).toEqual(written.filter((message) => message.chat === chat).map(({ text }) => `re: ${text}`));
      repeats += texts(chat).length - once.length;
    }
    return repeats;
  }
  return { written, nextRound, checkAllAnswered };
}

/** Pairs of model requests of one chat that were open at the same time. */
function overlaps({ requests }) {
  return CHATS.flatMap((chat) => {
    const own = requests.filter(({ body }) => newText(body).includes(`chat ${chat} `));
    const early = own.filter(
      ({ at }, index) => index > 0 && at < (own[index - 1].finishedAt ?? own[index - 1].abortedAt ?? Infinity),
    );
    return early.map(({ body }) => newText(body));
  });
}

/** Holds a WebChat run open, and sends the steer through the gateway that is not running it. */
async function steerThroughTheOther({ model, members, echo }, word) {
  const hold = createHold();
  model.script = (body) => (newText(body) === `start ${word}` ? hold.promise : echo(body));
  const opener = await members[0].chat();
  await opener.call("chat.send", { message: `start ${word}` });
  const requestFor = (text) => model.requests.findLast((request) => newText(request.body) === text);
  await patiently(() => expect(requestFor(`start ${word}`)).toBeDefined());
  const { body } = requestFor(`start ${word}`);
  const other = await members.find(({ name }) => name !== body.model).chat();
  const { runId } = await other.call("chat.send", { message: `steer ${word}` });
  hold.release("thinking");
  await patiently(() => {
    expect(other.events("chat.fate")).toContainEqual(expect.objectContaining({ runId, fate: "steered" }));
    for (const client of [opener, other])
      expect(client.events("chat.reply").filter(({ text }) => text === `re: steer ${word}`)).toHaveLength(1);
  });
  expect(requestFor(`steer ${word}`).body.model).toBe(body.model);
}

async function startUnderLoad(nodes) {
  const restate = await startRestate(nodes);
  onTestFinished(restate.close);
  const pair = await createPair(restate);
  await pair.start();
  await pair.roles();
  const load = startLoad(pair);
  console.log(`With nothing wrong: ${await load.nextRound()}`);
  return { restate, pair, load };
}

it("loses nothing under load when a Restate node is killed, and then a gateway", async () => {
  const { restate, pair, load } = await startUnderLoad(3);
  await steerThroughTheOther(pair, "before");

  // No gateway can join again until the hub has a leader, so this is the worst node to lose.
  await (await restate.leaderOf(`${pair.members[0].cluster.name}Hub`)).kill();
  console.log(`After SIGKILL of a Restate node: ${await load.nextRound()}`);
  await load.nextRound();
  await steerThroughTheOther(pair, "after");

  const [reader, survivor] = await pair.roles();
  // The reader is to have a run to lose.
  const [hold, holders] = [createHold(), new Set()];
  pair.model.script = async (body) => (holders.add(body.model), await hold.promise, pair.echo(body));
  await patiently(() => expect(holders).toContain(reader.name));
  await reader.process.kill();
  hold.release();
  console.log(`After SIGKILL of the reading gateway: ${await load.nextRound()}`);
  expect(await survivor.telegramState()).toBe("connected");

  const repeats = await load.checkAllAnswered();
  expect(overlaps(pair.model)).toEqual([]);
  expect(pair.telegram.calls.filter(({ status }) => status === 409)).toEqual([]);

  // The gateway that was away answers for all that it missed.
  await reader.start();
  await patiently(async () => {
    const fates = await reader.install.json(["why", "message", "--limit", "10000"]);
    const answered = fates.filter(({ fate }) => fate === "answered");
    expect(answered.map(({ text }) => text).sort((a, b) => a.localeCompare(b))).toEqual(
      load.written.map(({ text }) => text).sort((a, b) => a.localeCompare(b)),
    );
    expect(repeats).toBeLessThanOrEqual(answered.filter(({ reason }) => reason.includes("perhaps twice")).length);
  });
  console.log(`${load.written.length} messages, all answered in order, ${repeats} twice`);
});

it("goes on without a gateway that freezes, and without one that is told to stop", async () => {
  const { pair, load } = await startUnderLoad(1);
  const [frozen, other] = await pair.roles();
  frozen.process.child.kill("SIGSTOP");
  // A balancer's health check takes it out. Its port would otherwise still accept connections.
  unhealthy.add(frozen.cluster.port);
  console.log(`After SIGSTOP of the reading gateway: ${await load.nextRound()}`);
  frozen.process.child.kill("SIGCONT");
  unhealthy.clear();
  await patiently(async () => expect(await pair.roles()).toEqual([other, frozen]));

  // The backlog of the freeze is not to count towards the next figure.
  await load.nextRound();
  const stopping = other.process.kill("SIGTERM");
  console.log(`After SIGTERM of the reading gateway: ${await load.nextRound()}`);
  expect(await stopping).toBe(0);
  expect(await load.checkAllAnswered()).toBeLessThanOrEqual(CHATS.length);
});
