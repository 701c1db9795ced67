import { placeOfEdit } from "./checks.ts";

/** For each 100 kills, under half of what is usual. A run in which little happened would keep every rule too. */
const AT_LEAST = {
  "kills during start-up": 8,
  "messages that met a kill": 100,
  "uncertain answers": 1,
  "edits while waiting": 8,
  "edits while running": 8,
  "edits after the answer": 8,
  "edits that met a kill": 10,
  approvals: 15,
  denials: 7,
  "approvals that met a kill": 4,
  "denials that met a kill": 1.5,
  effects: 15,
  "outcomes unknown": 2,
  "outcomes unknown after an effect": 1,
  "job occurrences": 25,
  "jobs that fell due while down": 5,
  "jobs that met a kill": 4,
};

/** What really happened. Something met a kill if one fell between its start and its end. */
export function count(seen) {
  const { kills, asks, messages, approvals, effects, sends, stored } = seen;
  const { answersTo, callsFor, effectsOf, resultsOf, killsBetween } = seen;
  const lastKillAt = kills.at(-1).at;
  // The last process is not killed, so what it does proves nothing.
  const edited = messages.filter(({ edit }) => edit?.confirmedAt < lastKillAt);
  const places = edited.map((ask) => placeOfEdit(ask, seen));
  const editsWhen = (place) => places.filter((one) => one === place).length;
  const decided = approvals.filter(({ word }) => resultsOf(word)[0]?.at < lastKillAt);
  const [approved, denied] = ["approve", "deny"].map((verdict) =>
    decided.filter(({ answers }) => answers[0]?.verdict === verdict),
  );
  const metKill = ({ word, at }) => killsBetween(at, resultsOf(word)[0].at) > 0;
  const unknown = approvals.filter(({ word }) => resultsOf(word)[0]?.outcome === "unknown");
  const occurrences = stored.filter(({ trigger, receivedAt }) => trigger && receivedAt < kills.at(-1).date);
  const oneOffs = asks.filter(({ job, repeats }) => job && !repeats);
  const wasDown = ({ trigger: { dueAt } }) => {
    const next = kills.find(({ date }) => date > dueAt);
    return next && dueAt < (next.upDate ?? next.date);
  };

  return {
    kills: kills.length,
    "kills during start-up": kills.filter(({ isStarting }) => isStarting).length,
    messages: messages.length,
    "messages that met a kill": messages.filter(({ at, doneAt }) => killsBetween(at, doneAt) > 0).length,
    edits: edited.length,
    "edits while waiting": editsWhen("waiting"),
    "edits while running": editsWhen("running"),
    "edits after the answer": editsWhen("answered"),
    "edits that met a kill": edited.filter(
      ({ edit, doneAt }) => killsBetween(edit.at, Math.max(edit.confirmedAt, doneAt)) > 0,
    ).length,
    approvals: approved.length,
    "approvals that met a kill": approved.filter(metKill).length,
    denials: denied.length,
    "denials that met a kill": denied.filter(metKill).length,
    effects: effects.filter(({ at }) => at < lastKillAt).length,
    "outcomes unknown": unknown.length,
    "outcomes unknown after an effect": unknown.filter(({ word }) => effectsOf(word).length > 0).length,
    "job occurrences": occurrences.length,
    "jobs that fell due while down": occurrences.filter(wasDown).length,
    "jobs that met a kill": oneOffs.filter(({ word, doneAt }) => killsBetween(callsFor(word)[0]?.at, doneAt) > 0)
      .length,
    lost: [...messages, ...oneOffs].filter(({ word }) => answersTo(word).length === 0).length,
    "uncertain answers": stored.filter(({ reason }) => reason.includes("perhaps twice")).length,
    "repeated chunks": sends.filter(({ isRepeat }) => isRepeat).length,
  };
}

export const tooRare = (counts) =>
  Object.entries(AT_LEAST).flatMap(([name, share]) => {
    const wanted = Math.max(1, Math.floor((share * counts.kills) / 100));
    return counts[name] < wanted ? `${name}: ${counts[name]}, fewer than ${wanted}` : [];
  });
