// What must hold of every step in which a person has a part. A rule about whole paths is given as one that each step keeps.
import { same } from "./explore.ts";
import { asks, callOf, WAIT_MS } from "./people-walks.ts";
import { idsOf, sorted } from "./session-rules.ts";
import { inputsIn } from "./session-scenarios.ts";
import { messagesIn } from "./session-walks.ts";

const WORK = ["callModel", "continueAnswer", "callTools", "compact"];

const chatOf = ({ chat, source }) => chat ?? source;
const awaitsApproval = (snapshot) => snapshot.matches({ suspended: "awaitingApproval" });
const takeoversOf = ({ context }) => context.takeovers ?? [];
const isTaken = (snapshot, input) => takeoversOf(snapshot).some(({ chat }) => chat === chatOf(input));
const approvedIn = (calls = []) => calls.filter(({ isApproved }) => isApproved).map(({ id }) => id);
const mayRun = ({ context }) => approvedIn(context.run?.pendingCalls);
const launched = (step) => step.emitted("callTools").flatMap(({ run }) => run.runningCalls);
const kept = (step) => step.emitted("keepForPerson").flatMap(({ messages }) => messages);
const known = ({ before, event }) => [...inputsIn(before.context), ...(event.input ? [event.input] : [])];

function openTasks(snapshot) {
  const { run, reviews = [] } = snapshot.context;
  const approval = awaitsApproval(snapshot) ? [run.pendingCalls[0].approval.task] : [];
  return [...approval, ...reviews, ...takeoversOf(snapshot).map(({ task }) => task)];
}

const tasksIn = (step, ...types) =>
  types
    .flatMap((type) => step.emitted(type))
    .flatMap((effect) => effect.takeovers ?? effect.takeover ?? effect)
    .map(({ task }) => task);

export const PEOPLE_RULES = {
  "every task that is opened ends exactly once": (step) => {
    const { reviews = [], takeovers = [] } = step.event;
    const restored = [...reviews, ...takeovers.map(({ task }) => task)];
    return same(
      sorted([
        ...openTasks(step.before),
        ...restored,
        ...tasksIn(step, "askApproval", "holdForReview", "beginTakeover"),
      ]),
      sorted([...openTasks(step.after), ...tasksIn(step, "endApproval", "endReview", "endTakeover")]),
    );
  },

  "a call that asks is launched only on an approval, which that uses up": (step) =>
    launched(step).every(
      (call) => !asks(call) || (mayRun(step.before).includes(call.id) && !mayRun(step.after).includes(call.id)),
    ),

  "only a yes to its own task approves a call": ({ before, event, after }) =>
    same(
      mayRun(after).filter((id) => !mayRun(before).includes(id)),
      event.type === "approval.answered" && event.isApproved ? [callOf(event.task)] : [],
    ),

  "an approved call runs, unless its run is cut short": (step) =>
    mayRun(step.before).every(
      (id) => [...mayRun(step.after), ...approvedIn(launched(step))].includes(id) || step.after.matches("aborting"),
    ),

  "an approval ends as its answer says, and is denied at its expiry": (step) => {
    const { type, isApproved } = step.event;
    const expected = { "approval.answered": isApproved ? "approved" : "denied", "timer.approval": "expired" }[type];
    const statuses = step.emitted("endApproval").map(({ status }) => status);
    return expected ? same(statuses, [expected]) : statuses.every((status) => status === "withdrawn");
  },

  "a run that waits for approval has no slot and no deadline but the expiry, which only the clock moves": (step) => {
    const { before, event, after } = step;
    const { approval, run } = after.context.deadlines;
    if (!awaitsApproval(after)) return approval === undefined;
    const due = awaitsApproval(before) ? before.context.deadlines.approval + (event.byMs ?? 0) : event.at + WAIT_MS;
    return approval === due && run === undefined && after.tags.size === 0;
  },

  "whoever comes to wait behind an approval is told": (step) => {
    const { before, after } = step;
    if (!awaitsApproval(before) || !awaitsApproval(after)) return true;
    const added = idsOf(inputsIn(after.context)).filter((id) => !messagesIn(before.context).includes(id));
    return added.every((id) => step.emitted("tellWaiting").some(({ toldThrough }) => toldThrough < id));
  },

  "being told of an approval does not count as being told of an outage": ({ before, event, after }) =>
    event.type === "timer.late" || (after.context.toldThrough ?? 0) <= (before.context.toldThrough ?? 0),

  "nothing of a reviewed run is posted": (step) => step.emitted("postReply").every(({ lead }) => !lead.reviewed),

  "a reviewed run's text is held just if another run's would be posted": (step) => {
    const { run } = step.before.context;
    const { final, type } = step.event;
    if (!run?.lead.reviewed || !(final || type === "model.wroteBlock")) return true;
    const isNew = !final || (final.kind === "text" && run.sourceReplies.length === 0);
    const isVisible = run.lead.visibleReplies === "automatic" && !run.lead.muted && isNew;
    return step.emitted("holdForReview").length === Number(isVisible);
  },

  "a held reply ends only by its own answer": (step) =>
    same(
      step.emitted("endReview").map(({ task, answer }) => [task, answer]),
      step.event.type === "review.answered" ? [[step.event.task, step.event.answer]] : [],
    ),

  "no work starts for a chat that is taken over": (step) =>
    WORK.flatMap((type) => step.emitted(type)).every(({ run }) => !isTaken(step.after, run.lead)),

  "nothing of a chat that is taken over is left for the model": ({ after }) =>
    inputsIn(after.context).every((input) => !isTaken(after, input)),

  "a person gets only the messages of their chat, in the order in which they came": (step) => {
    const ofTakenChats = idsOf(known(step).filter((input) => isTaken(step.after, input)));
    const bySender = Object.values(Object.fromEntries(known(step).map(({ sender }) => [sender, sender]))).map(
      (sender) =>
        kept(step).filter((id) => known(step).some((input) => input.sender === sender && input.messages.includes(id))),
    );
    return kept(step).every((id) => ofTakenChats.includes(id)) && bySender.every((ids) => same(ids, sorted(ids)));
  },

  "a takeover and its messages leave the other chats alone": (step) => {
    const { before, event, after } = step;
    const isOfTakeover =
      /takeover|release/.test(event.type) || (event.type === "message" && isTaken(before, event.input));
    if (!isOfTakeover) return true;
    const others = ({ context }) => sorted(idsOf(inputsIn(context).filter((input) => !isTaken(after, input))));
    const { run } = before.context;
    const goesOn = !run || isTaken(after, run.lead) || same(run, after.context.run);
    return goesOn && same(others(before), others(after));
  },

  "a takeover lapses when its person has not acted for its time, and no sooner": (step) => {
    const { before, event, after } = step;
    const lapseOf = ({ chat, lapseMs }) => {
      const earlier = takeoversOf(before).find((one) => one.chat === chat);
      if (lapseMs === 0) return Infinity;
      const startsAgain = !earlier || (event.type === "takeover.renewed" && event.chat === chat);
      return startsAgain ? event.at + lapseMs : earlier.lapsesAt + (event.byMs ?? 0);
    };
    const ends = ({ chat, lapsesAt }) =>
      event.type === "release" ? event.chat === chat : event.type === "timer.takeover" && lapsesAt <= event.due;
    return (
      (after.context.deadlines.takeover ?? Infinity) === Math.min(...takeoversOf(after).map(lapseOf)) &&
      takeoversOf(before).every((one) => ends(one) !== takeoversOf(after).some(({ chat }) => chat === one.chat))
    );
  },

  "a takeover owes an answer from a request until its person replies": (step) =>
    takeoversOf(step.after).every(({ chat, isOwed = false }) => {
      const wasOwed = takeoversOf(step.before).some((one) => one.chat === chat && one.isOwed);
      const isAsked = known(step).some(
        (input) => chatOf(input) === chat && input.kind === "request" && kept(step).includes(input.id),
      );
      return isOwed === (isAsked || (wasOwed && !(step.event.hasReplied && step.event.chat === chat)));
    }),

  "a session is not idle while a task is open, and rests only with nothing else to do": ({ after }) =>
    after.matches("idle")
      ? openTasks(after).length === 0
      : !["takenOver", "awaitingReview"].includes(after.value) ||
        (openTasks(after).length > 0 && messagesIn(after.context).length === 0),
};
