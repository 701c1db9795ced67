import { originalOf, readChunk } from "./model.ts";
import { readRequest } from "./traffic.ts";

/** Node 20 has no `Map.groupBy`. Gives the items that have a key. */
export function indexBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return (key) => groups.get(key) ?? [];
}

/** Sorts what Telegram, the model and the bank saw, and the fates in `chartroom why`, by what it is about. */
export function gather({ telegram, model, bank, traffic, kills, fates, jobsLeft }) {
  // Each process asks who it is before it sends anything.
  const starts = telegram.callsOf("getMe").map(({ at }) => at);
  const processOf = ({ at }) => starts.findLastIndex((start) => start < at);

  const previous = new Map();
  const sends = telegram.sent.map((send) => {
    const { chatId: chat, text, at } = send;
    const [chunk, request, before] = [readChunk(text), readRequest(text), previous.get(chat)];
    previous.set(chat, send);
    // Two notices may rightly have the same text.
    const isRepeat = Boolean(chunk || request) && text === before?.text;
    return { chat, text, at, chunk, request, isRepeat, isNewProcess: isRepeat && processOf(send) > processOf(before) };
  });
  const firsts = sends.filter(({ isRepeat }) => !isRepeat);
  const answers = firsts.flatMap(({ chat, chunk }) => (chunk?.half === "first" ? { chat, ...chunk } : []));
  const results = model.calls.flatMap(({ result, at }) => (result ? { ...result, at } : []));
  const sightings = model.calls.flatMap(({ said, at }) => said.map(({ word }) => ({ word, at })));
  const stored = fates.filter(({ fate }) => fate !== "duplicate");

  return {
    kills,
    jobsLeft,
    sends,
    answers,
    results,
    stored,
    effects: bank.effects,
    contexts: model.contexts,
    asks: [...traffic.asks.values()],
    messages: traffic.messages(),
    approvals: [...traffic.approvals.values()],
    inbound: telegram.inbound,
    sendsTo: indexBy(firsts, ({ chat }) => chat),
    answersTo: indexBy(answers, ({ word }) => originalOf(word)),
    callsFor: indexBy(model.calls, ({ ask }) => ask.word),
    sightingsOf: indexBy(sightings, ({ word }) => word),
    resultsOf: indexBy(results, ({ word }) => word),
    effectsOf: indexBy(bank.effects, ({ word }) => word),
    /** For a message and for its edit alike, by the message's word. */
    storedOf: indexBy(stored, ({ text }) => originalOf(text)),
    killsBetween: (from, to) => kills.filter(({ at, endedAt }) => from < endedAt && at < to).length,
  };
}
