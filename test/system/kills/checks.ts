import { isDeepStrictEqual as isSame } from "node:util";
import { isFinal } from "../../../machines/fate.ts";
import { indexBy } from "./evidence.ts";
import { HALVES, originalOf } from "./model.ts";
import { APPROVER, EVERY_MS, isPlain } from "./traffic.ts";

// The promises of docs/guarantees.md and docs/events.md. Each check calls `rule(holds, name, detail)`.

const wordsOf = (items) => items.map(({ word }) => word);
const firstDifference = (got, wanted) => {
  const index = [...wanted, undefined].findIndex((item, at) => item !== got[at]);
  return `${got[index]} in place of ${wanted[index]}`;
};

function checkReplies({ sends, asks, sendsTo, storedOf }, rule) {
  const chatOf = new Map(asks.map(({ word, chat }) => [word, chat]));
  for (const { chat, text, chunk, request, isRepeat, isNewProcess } of sends) {
    const name = chunk?.answer ?? request?.word;
    const isNotice = chat === APPROVER || (!isPlain(chat) && /a person's approval/.test(text) && !request);
    rule(chunk ? chatOf.get(originalOf(chunk.word)) === chat : isNotice, "a chat gets only its own replies", text);
    if (!isRepeat) continue;
    rule(isNewProcess, "only a killed process's last chunk is repeated", name);
    const isFlagged = () => storedOf(originalOf(chunk.word)).some(({ reason }) => reason.includes("perhaps twice"));
    rule(!chunk || isFlagged(), 'the fate of a repeated chunk says "perhaps twice"', name);
  }
  for (const chat of new Set(chatOf.values())) {
    const chunks = sendsTo(chat).flatMap(({ chunk }) => chunk ?? []);
    const got = chunks.map(({ answer, half }) => `${answer} ${half}`);
    const answers = [...new Set(chunks.map(({ answer }) => answer))].map(String);
    const wanted = answers.flatMap((answer) => HALVES.map((half) => `${answer} ${half}`));
    rule(isSame(got, wanted), "an answer arrives whole, in order and once", firstDifference(got, wanted));
  }
}

function checkMessages({ messages, answers, contexts, inbound, stored, answersTo, storedOf }, rule) {
  for (const { word } of messages) {
    const words = wordsOf(answersTo(word));
    rule(words.length > 0, "no message is lost", word);
    rule(new Set(words).size === words.length, "nothing is answered twice", word);
    const fates = storedOf(word).flatMap(({ event, fate }) => (event ? [] : fate));
    rule(isSame(fates, ["answered"]), "a message has one fate, answered", `${word}: ${fates.join()}`);
  }
  const commands = stored.filter(({ peer, trigger }) => !trigger && peer.id === String(APPROVER));
  const wanted = inbound.flatMap(({ message }) => (message.chat.id === APPROVER ? "answered" : []));
  const got = commands.map(({ fate }) => fate);
  rule(isSame(got, wanted), "a message has one fate, answered", `the approver's: ${firstDifference(got, wanted)}`);
  const total = stored.filter(({ trigger, event }) => !trigger && !event).length;
  rule(total === inbound.length, "a message has one fate, answered", `${total} fates for ${inbound.length} messages`);

  const [writtenIn, answersIn] = [messages, answers].map((items) => indexBy(items, ({ chat }) => chat));
  for (const chat of new Set(messages.map((message) => message.chat))) {
    // A message and the edit that steered its run may each have an answer.
    const order = wordsOf(answersIn(chat)).map(originalOf);
    const [turns, written] = [order.filter((word, at) => word !== order[at - 1]), wordsOf(writtenIn(chat))];
    rule(isSame(turns, written), "messages are answered in order", firstDifference(turns, written));
    const [kept, sent] = [contexts.get(chat)?.answers ?? [], answersIn(chat).slice(0, -1)].map((list) =>
      list.flatMap(({ answer }) => (answer.startsWith("m") ? answer : [])),
    );
    rule(isSame(kept, sent), "the model's history has the answers that were sent", firstDifference(kept, sent));
  }
}

/** Where the message was when the gateway stored its edit. Nothing if the edit raced with the start or end of the run. */
export function placeOfEdit(ask, { messages, callsFor }) {
  const { at, confirmedAt } = ask.edit;
  const answeredAt = ({ word }) => callsFor(word).find((call) => call.answeredAt)?.answeredAt ?? Infinity;
  const ahead = messages.findLast((other) => other.chat === ask.chat && other.at < ask.at);
  if (ahead && confirmedAt < answeredAt(ahead)) return "waiting";
  if (callsFor(ask.word)[0]?.at < at && confirmedAt < answeredAt(ask)) return "running";
  return ask.firstChunkAt < at ? "answered" : undefined;
}

function checkEdits(seen, rule) {
  const { messages, contexts, answersTo, sightingsOf, storedOf } = seen;
  for (const ask of messages) {
    const { word, edit, chat, isLast } = ask;
    const context = contexts.get(chat)?.said ?? [];
    const [old, edited] = [word, `${word}e`].map((one) => context.filter((said) => said.word === one));
    if (!edit) rule(isLast || old.length === 1, "a message joins one turn", word);
    if (!edit) continue;

    rule(edited.length === 1, "an edit reaches the model's history once", `${edit.word}: ${edited.length} times`);
    const takenAs = { edit: "running", edited: "answered" }[edited[0]?.tag] ?? "waiting";
    const place = placeOfEdit(ask, seen) ?? takenAs;
    rule(takenAs === place, "an edit acts by where its message is", `${word} was ${place}, and taken as ${takenAs}`);
    const answered = wordsOf(answersTo(word));
    if (place === "waiting") rule(sightingsOf(word).length === 0, "replaced words never reach the model", word);
    if (place === "answered") {
      rule(sightingsOf(edit.word).length === 0, "an edit after the answer starts no turn", word);
      rule(old.length === 0, "an edit after the answer corrects the history", word);
    } else rule(answered.at(-1) === edit.word, "an edit before the answer is answered", word);
    const fates = storedOf(word).flatMap(({ event, fate }) => (event ? fate : []));
    const wanted = place === "running" ? "steered" : "applied";
    rule(isSame(fates, [wanted]), "an edit has one true fate", `${word} was ${place}: ${fates.join()}`);
  }
}

function checkApprovals(seen, rule) {
  const { asks, messages, approvals, effects, sendsTo, answersTo, effectsOf, resultsOf, sightingsOf } = seen;
  const approvalsOf = indexBy(approvals, ({ word }) => word);
  const requestsFor = indexBy(sendsTo(APPROVER), ({ request }) => request?.word);

  for (const { word, at } of effects) {
    const [first] = approvalsOf(word)[0]?.answers ?? [];
    rule(first?.verdict === "approve" && first.at < at, "a call never runs without approval", word);
    rule(effectsOf(word).length === 1, "an approved call never runs twice", word);
  }
  for (const { word, answers } of approvals) {
    rule(requestsFor(word).length === 1, "a call asks once", word);
    // Later requests show the same result again.
    const results = resultsOf(word);
    const [{ outcome, text, at } = {}] = results;
    const kinds = new Set(results.map((result) => `${result.callId} ${result.text}`));
    rule(kinds.size === 1, "a call has one result", `${word}: ${kinds.size}`);
    if (answers[0]?.verdict === "deny") {
      rule(outcome === "denied" && text.includes(`not-${word}`), "the model is told of a denial, and why", word);
    } else if (outcome === "unknown") {
      rule(seen.killsBetween(answers[0]?.at, at) > 0, "only a kill leaves an outcome unknown", word);
    } else rule(outcome === "paid" && effectsOf(word).length === 1, "an approved call runs", `${word}: ${text}`);
  }
  for (const { word, edit } of asks.filter(({ verdicts }) => verdicts)) {
    for (const one of wordsOf(answersTo(word))) rule(approvalsOf(one).length === 1, "a call that asks waits", one);
    const isSkipped = resultsOf(word)[0]?.outcome === "skipped";
    rule(!isSkipped || sightingsOf(edit?.word).length > 0, "only an edit skips a call", word);
  }
  const writtenIn = indexBy(messages, ({ chat }) => chat);
  for (const chat of new Set(messages.map((message) => message.chat))) {
    const waits = writtenIn(chat).flatMap(({ word }) => [word, `${word}e`].flatMap(approvalsOf));
    const told = sendsTo(chat).filter(({ text }) => text.startsWith("This needs a person's approval"));
    rule(told.length >= waits.length, "whoever waits for an approval is told", chat);
  }
}

function checkJobs({ asks, kills, jobsLeft, answersTo, storedOf }, rule) {
  for (const { word, job, refusal, repeats } of asks.filter(({ isJob }) => isJob)) {
    rule(!refusal, "a job can be added", JSON.stringify(refusal));
    const turns = storedOf(word).toSorted((a, b) => a.receivedAt - b.receivedAt);
    const [dueTimes, answers] = [turns.map(({ trigger }) => trigger.dueAt), answersTo(word)];
    const answered = turns.filter(({ fate }) => fate === "answered");
    // A repeating job's newest turn may have been under way when the gateway stopped.
    const unfinished = repeats && !isFinal(turns.at(-1)?.fate) ? 1 : 0;
    rule(answered.length + unfinished === turns.length, "a job's turn is answered", word);
    const extra = answers.length - answered.length;
    rule(extra >= 0 && extra <= unfinished, "a job's turn has one answer", `${word}: ${answers.length} answers`);
    rule(
      turns.every(({ receivedAt, trigger }) => receivedAt >= trigger.dueAt),
      "no job runs early",
      word,
    );
    rule(jobsLeft.includes(word) === repeats, "a job is removed after its only run, and no other is", word);

    if (!repeats) {
      // Without the gateway's 200, the job may or may not have been stored.
      const isOnce = job ? isSame(dueTimes, [job.nextAt]) && answers.length === 1 : answers.length <= 1;
      rule(isOnce, "each occurrence starts one turn", `${word}: ${answers.length} answers`);
      continue;
    }

    for (const [index, dueAt] of dueTimes.entries()) {
      const isNew = (dueAt - job.nextAt) % EVERY_MS === 0 && dueTimes.indexOf(dueAt) === index;
      rule(isNew, "each occurrence starts one turn", `${word} at ${dueAt}`);
      // What fell due during a run is passed over, and nothing after its end is.
      const latest = index === 0 ? job.nextAt : turns[index - 1].timeline.at(-1).at + EVERY_MS;
      rule(dueAt <= latest, "no occurrence is lost", `${word} before ${dueAt}`);
      rule(dueAt > (turns[index - 1]?.receivedAt ?? 0), "missed occurrences share one turn", `${word} at ${dueAt}`);
    }
    rule(answered.at(-1)?.receivedAt > kills.at(-1).date, "a repeating job goes on", word);
  }
}

/** For each rule that broke: how often, and the first few cases. */
export function brokenRules(seen) {
  const broken = {};
  function rule(holds, name, detail) {
    if (holds) return;
    broken[name] ??= { times: 0, cases: [] };
    if (++broken[name].times <= 3) broken[name].cases.push(detail);
  }
  for (const check of [checkReplies, checkMessages, checkEdits, checkApprovals, checkJobs]) check(seen, rule);
  return broken;
}
