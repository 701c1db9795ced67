import { UserError } from "../../src/errors.ts";
import { isOutage } from "../../src/decisions/decision.ts";

const KINDS = ["approval", "review", "takeover"];
const YES = ["approved", "sent", "edited"];
const NO = ["denied", "discarded"];

const textOf = ({ content }) => content.map((part) => part.text ?? "").join(" ");
const wordsIn = (text) => text.match(/\b[wh]\d+\b/g) ?? [];

export const tasksOf = ({ tasks }) => KINDS.flatMap((kind) => tasks.newest(kind, -1));

const isOf = ({ chat: { address } }, chat) =>
  [address.channel, address.accountId, address.to, address.threadId].join() ===
  [chat.channel, chat.accountId, chat.peer.id, chat.threadId].join();

/** The rules for approvals, drafts and takeovers. They go by what the staff really said, which the gateway cannot change. */
export function createTaskChecks(world, stores, expect) {
  /** By each task's code: the answers that approvers have given, and how often the clock had been set when it began. */
  const [answers, clockSteps] = [new Map(), new Map()];
  const [approvals, drafts, executed, arrived] = [new Map(), new Map(), new Set(), new Set()];
  const replies = [];
  /** Those that were open at the last look, or have begun since. */
  let takeovers = [];
  const outcomes = {};

  const now = ({ store, code }) => store.tasks.find(code);
  const stepsSoFar = () => world.faults["clock step"] ?? 0;
  const given = (code) => answers.get(code) ?? [];
  const entriesOf = ({ transcript }, key) => transcript.from(key, 0).map(({ entry }) => entry);

  function checkOutcome({ code, outcome: { status, by, text } }) {
    const isAnswered = [...YES, ...NO].includes(status);
    const counts = (one) => isAnswered && one.by === by && one.isYes === YES.includes(status) && one.text === text;
    expect(!isAnswered || given(code).some(counts), "only an approver's answer counts", `${code} ${status} by ${by}`);
    for (const one of given(code).filter(({ wasTaken }) => wasTaken !== undefined))
      expect(one.wasTaken === counts(one), "the first answer wins, and the others are refused", `${code} ${one.by}`);
  }

  function checkApproval(store, { code, sessionKey, callId, outcome }) {
    if (outcome.status === "withdrawn") return;
    const results = entriesOf(store, sessionKey).filter(({ toolCallId }) => toolCallId === callId);
    const reason = given(code).find(({ by }) => by === outcome.by)?.reason ?? "";
    const says = { denied: `denied it.*${reason}`, expired: "in time" }[outcome.status];
    if (says) expect(results.length === 1 && textOf(results[0]).match(says), "the model is told of a denial", code);
  }

  function checkDraft(store, { code, sessionKey, text, sends, entries, outcome }) {
    const { status } = outcome;
    const rows = sends.map((id) => store.outbox.get(id));
    // The platform may refuse a send, and a stop may call it off.
    const isSettled = ({ status: send, chunk }) =>
      send === "sent" ? wordsIn(chunk.content.text).every((word) => arrived.has(word)) : /failed|withdrawn/.test(send);
    expect(status !== "sent" || rows.every(isSettled), "a draft that was sent is not lost", code);
    if (status === "edited") checkPosted(store, sessionKey, outcome.text, "a draft that was sent is not lost");

    const entry = store.transcript.from(sessionKey, 0).find(({ id }) => id === entries.at(-1))?.entry;
    const isTrue =
      !entry ||
      (entry.unsent === (YES.includes(status) ? undefined : status) &&
        wordsIn(textOf(entry)).join() === wordsIn(outcome.text ?? text).join());
    expect(isTrue, "the transcript has what was really sent", `${code} ${status}`);
  }

  function checkPosted({ db }, key, text, rule) {
    const rows = db.all("SELECT status FROM outbox WHERE session_key = ? AND letter LIKE ?", key, `%"${text}"%`);
    expect(rows.length === 1 && (rows[0].status !== "sent" || arrived.has(text)), rule, text);
  }

  return {
    /** How many tasks ended in each way. */
    outcomes,
    approvalCount: () => approvals.size,

    /** `wasTaken` is set on the result once the gateway has said so. */
    answered(code, answer) {
      answers.set(code, [...given(code), answer]);
      return answer;
    },
    replied: (reply) => void replies.push(reply),
    refused(error) {
      expect(error instanceof UserError || isOutage(error), "a refusal is a clear error", error.stack);
    },

    opened(store, code) {
      const task = { ...store.tasks.find(code), store };
      clockSteps.set(code, stepsSoFar());
      if (task.kind === "approval") approvals.set(task.callId, task);
      if (task.kind === "takeover") takeovers.push(task);
      if (task.kind === "review") for (const word of wordsIn(task.text)) drafts.set(word, code);
    },

    kept(key, { id, chat }) {
      const isTaken = takeovers.some((task) => task.sessionKey === key && isOf(task, chat));
      expect(isTaken, "a takeover covers one chat, until it ends", id);
    },
    caughtUp: () => void (takeovers = takeovers.filter((task) => !now(task).outcome)),

    worksFor({ key, chat }) {
      const isTaken = takeovers.some((task) => task.sessionKey === key && isOf(task, chat));
      expect(!isTaken, "no model runs for a chat that is taken over", `chat ${chat.index}`);
    },

    paid(callId, args) {
      const task = approvals.get(callId);
      const { status, at } = (task && now(task).outcome) ?? {};
      const isApproved = status === "approved" && given(task.code).some(({ isYes }) => isYes);
      expect(isApproved && task.arguments.sum === args.sum, "an unapproved call never runs", callId);
      expect(!executed.has(callId), "an approved call never runs twice", callId);
      executed.add(callId);
      if (isApproved && clockSteps.get(task.code) === stepsSoFar())
        expect(at < task.expiresAt, "an expired call never runs", callId);
    },

    draftOf: (word) => drafts.get(word),
    /** A word of the model's is on its way to a chat whose replies are reviewed. */
    requested(word) {
      const isCleared = given(drafts.get(word)).some(({ isYes, text }) => isYes && text === undefined);
      expect(isCleared, "nothing is sent unreviewed", word);
    },
    delivered(text) {
      for (const word of wordsIn(text)) arrived.add(word);
    },

    atRest() {
      for (const store of stores) {
        for (const task of tasksOf(store)) {
          expect(task.outcome, "every task ends", `${task.kind} ${task.code}`);
          if (!task.outcome) continue;
          outcomes[task.outcome.status] = (outcomes[task.outcome.status] ?? 0) + 1;
          checkOutcome(task);
          if (task.kind === "approval") checkApproval(store, task);
          if (task.kind === "review") checkDraft(store, task);
        }
      }
      for (const { store, key, text } of replies) {
        const rule = "a person's reply is sent once, and the model knows of it";
        checkPosted(store, key, text, rule);
        expect(entriesOf(store, key).filter(({ line }) => line?.text === text).length === 1, rule, text);
      }
    },
  };
}
