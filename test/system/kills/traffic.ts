import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { user } from "../../support/fake-telegram.ts";
import { originalOf, readChunk } from "./model.ts";

export const APPROVER = 99;
export const JOB_MS = 30;
export const EVERY_MS = 2000;

/** The first eight only write. The others also ask for payments and edit, and jobs run in their sessions. */
const PLAIN = [1, 2, 3, 4, 5, 6, 7, 8];
const BUSY = [11, 12, 13, 14, 15, 16];
/** New people and a new shared session come after this many kills, so that no history has to be compacted. */
const KILLS_PER_CROWD = 200;
const FIRST_JOB_CHAT = 1_000_000;
/** A second answer must change nothing. */
const VERDICTS = [["approve"], ["approve"], ["approve", "approve"], ["approve", "deny"], ["deny"], ["deny", "approve"]];

export const isPlain = (chat) => chat < FIRST_JOB_CHAT && PLAIN.includes(chat % 100);

export function readRequest(text) {
  const [, word, code] = /^Approval .*"to": ?"(\w+)".*\/approve (\w+)/s.exec(text) ?? [];
  return word && { word, code };
}

/**
 * People, an approver and an operator. An ask is a message or a job, and holds what was done about it and when. Every
 * choice is made when the ask is, so the seed decides them whatever the timing.
 */
export function createTraffic({ below, pick }, telegram) {
  const asks = new Map();
  /** By the word that is to be paid: the request's code, and what the approver has written. */
  const approvals = new Map();
  const chunks = new Set();
  const lastSendAt = new Map();
  const timers = new Set();
  let [kills, sendsSeen, callsSeen, unconfirmed, isEnding] = [0, 0, 0, [], false];
  telegram.earlierDm(user(APPROVER));

  const crowd = () => Math.floor(kills / KILLS_PER_CROWD);
  const chatOf = (chats) => 100 * crowd() + pick(chats);
  const after = (ms, act) => void timers.add(setTimeout(() => act(), ms));
  const choosePayment = () => ({ verdicts: pick(VERDICTS), pauseMs: below(40) });

  function newAsk(letter, plan) {
    const ask = { word: `${letter}${asks.size}`, at: performance.now(), ...plan };
    asks.set(ask.word, ask);
    return ask;
  }

  function write(chat, plan) {
    const ask = newAsk("m", { chat, ...plan });
    return Object.assign(ask, { message: telegram.dm(user(chat), ask.word).message });
  }

  function edit(ask) {
    if (ask.edit || isEnding) return;
    const word = `${ask.word}e`;
    ask.edit = { word, at: performance.now(), updateId: telegram.edit(ask.message, word).update_id };
    unconfirmed.push(ask.edit);
  }

  function writeBusy() {
    const [chat, pays] = [chatOf(BUSY), below(2) === 0];
    const editWhen = pick([undefined, "waiting", "running", "answered", pays ? "asking" : "any time"]);
    const ahead = editWhen === "waiting" && write(chat);
    const ask = write(chat, { editWhen, ...(pays && choosePayment()) });
    if (ahead) ahead.holdsFor = ask;
    if (editWhen === "running") ask.holdsFor = ask;
    if (editWhen === "any time") after(below(800), () => edit(ask));
  }

  /** Each job has a chat of its own. A kill may leave it open whether the job was stored. */
  async function addJob(link, { session, ...when }, plan) {
    const ask = newAsk("j", { chat: FIRST_JOB_CHAT + asks.size, isJob: true, repeats: "every" in when, ...plan });
    telegram.earlierDm(user(ask.chat));
    const job = { name: "job", message: ask.word, channel: "telegram", to: String(ask.chat), session, ...when };
    const headers = { authorization: `Bearer ${link.split("#token=")[1]}`, "content-type": "application/json" };
    const response = await fetch(new URL("/api/cron/add", link), { method: "POST", headers, body: JSON.stringify(job) })
      .then(async (one) => ({ status: one.status, body: await one.json() }))
      .catch(() => undefined);
    if (response?.status === 200) ask.job = response.body;
    else ask.refusal = response;
  }

  function answerRequest({ word, code }, at) {
    if (approvals.has(word)) return;
    const ask = asks.get(originalOf(word));
    const approval = { word, code, at, answers: [] };
    approvals.set(word, approval);
    if (ask.editWhen === "asking") edit(ask);
    after(ask.pauseMs, () => {
      for (const verdict of ask.verdicts) {
        const command = verdict === "deny" ? `/deny ${code} not-${word}` : `/approve ${code}`;
        approval.answers.push({ verdict, at: telegram.dm(user(APPROVER), command).at });
      }
      traffic.onVerdict(ask.verdicts[0]);
    });
  }

  function look() {
    for (const { method, params, at } of telegram.calls.slice(callsSeen)) {
      if (method !== "getUpdates") continue;
      for (const one of unconfirmed) if (one.updateId < Number(params.offset)) one.confirmedAt = at;
      unconfirmed = unconfirmed.filter(({ confirmedAt }) => !confirmedAt);
    }
    for (const { chatId, text, at } of telegram.sent.slice(sendsSeen)) {
      const [chunk, request] = [readChunk(text), chatId === APPROVER && readRequest(text)];
      if (request) answerRequest(request, at);
      if (!chunk) continue;
      const ask = asks.get(originalOf(chunk.word));
      lastSendAt.set(chatId, at);
      if (!ask.isJob) chunks.add(`${ask.word} ${chunk.half}`);
      ask.firstChunkAt ??= at;
      if (chunk.half === "second") ask.doneAt ??= at;
      if (ask.editWhen === "answered") edit(ask);
    }
    [callsSeen, sendsSeen] = [telegram.calls.length, telegram.sent.length];
  }
  timers.add(setInterval(look, 3));
  onTestFinished(() => timers.forEach(clearTimeout));

  const messages = () => [...asks.values()].filter(({ isJob }) => !isJob);

  const traffic = {
    asks,
    approvals,
    messages,
    look,
    /** The halves of answers that people have got, and those that they have not. */
    delivered: () => chunks.size,
    owed: () => 2 * messages().length - chunks.size,
    open: () => [...asks.values()].filter((ask) => (ask.message || ask.job) && (ask.repeats || !ask.doneAt)),
    waitsSince: (ask) => Math.max(ask.at, lastSendAt.get(ask.chat) ?? 0),

    writePlain: () => write(chatOf(PLAIN)),
    writeBusy,
    onVerdict() {},
    writePayment: (verdict) => write(chatOf(BUSY), { verdicts: [verdict], pauseMs: 0 }),
    killed: () => kills++,

    addRepeatingJobs: (link) =>
      Promise.all(["isolated", "main"].map((session) => addJob(link, { session, every: `${EVERY_MS}ms` }))),
    /** It falls due in this life, in the next or in between. */
    addJob(link, isSoon) {
      const shared = crowd() === 0 ? "main" : `session:jobs${crowd()}`;
      const session = pick(["isolated", shared, `agent:main:telegram:direct:${chatOf(BUSY)}`]);
      return addJob(link, { session, at: `${1 + below(isSoon ? 50 : 1000)}ms` }, below(4) === 0 && choosePayment());
    },

    /** Keeps the model's reply back until the gateway has stored an edit, so that its place is certain. */
    async modelSaw(ask, isAborted) {
      if (ask.isJob) await sleep(JOB_MS);
      if (!ask.holdsFor) return;
      edit(ask.holdsFor);
      while (unconfirmed.includes(ask.holdsFor.edit) && !isAborted()) await sleep(3);
    },

    /** A last message in each chat, with which the model is shown all that the session has kept. */
    end() {
      isEnding = true;
      return [...new Set(messages().map(({ chat }) => chat))].map((chat) => write(chat, { isLast: true }));
    },
  };
  return traffic;
}
