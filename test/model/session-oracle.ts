import { stateOf } from "../../machines/session/machine.ts";
import { same } from "./explore.ts";
import { ReferenceQueue } from "./reference-queue.ts";

const idsOf = (inputs) => inputs.flatMap(({ messages }) => messages);

/** Retries, tools and the judging of a final are not modelled, so the step says where they took the run. */
function followRun(queue, { before, event, after, transitions }) {
  const reached = (key) => transitions.some(({ target }) => target?.some((node) => node.key === key));
  if (event.outage) queue.run = { ...queue.run, isFailing: true };
  const hasReplied = ["model.answered", "model.calledTools", "compaction.finished"].includes(event.type);
  if (hasReplied || (event.ofSummaryModel && !reached("backingOff"))) queue.run = { ...queue.run, isFailing: false };
  if (reached("answered")) queue.answer();
  else if (reached("boundary")) queue.boundary();
  if (reached("resuming")) return queue.askForSlotBack();
  if (reached("answered") || !before.matches("active") || after.matches("active")) return;
  if (after.matches("suspended")) return queue.suspend();
  if (after.context.run?.purpose === "recovery") queue.recover();
  else queue.endRun();
}

/** When a takeover lapses is held to a rule of its own. */
const lapsed = (step) => step.emitted("endTakeover").flatMap(({ takeovers }) => takeovers.map(({ chat }) => chat));

function next(before, step) {
  const { event } = step;
  const queue = before.at(event.at);
  if (event.stale) return queue;

  queue.drafts += step.emitted("holdForReview").length;
  if (event.type === "message") queue.receive(event);
  else if (event.type === "stop") queue.stop(event.sender);
  else if (event.type === "cancel") queue.cancel(event.messageId);
  else if (event.type === "slot.granted") queue.grantSlot();
  else if (event.type === "timer.debounce") queue.release(({ dueAt }) => dueAt <= event.due);
  else if (event.type === "timer.quiet") queue.endQuiet();
  else if (event.type === "timer.run" || event.type === "hook.refused") queue.abort("ended");
  else if (event.type === "downtime") queue.skipDowntime(event.ms);
  else if (event.type === "clock.stepped") queue.followClock(event.byMs);
  else if (event.type === "approval.answered") queue.endApproval(event.isApproved);
  else if (event.type === "timer.approval") queue.endApproval(false);
  else if (event.type === "review.answered") queue.drafts--;
  else if (event.type === "takeover") queue.takeOver(event.chat);
  else if (event.handoff) queue.takeOver(queue.run.lead.chat ?? queue.run.lead.source, true);
  else if (event.type === "release") queue.handBack([event.chat]);
  else if (event.type === "timer.takeover") queue.handBack(lapsed(step));
  else if (event.type === "takeover.renewed") return queue;
  else if (event.type === "tasks.restored")
    Object.assign(queue, { drafts: event.reviews.length, taken: event.takeovers.map(({ chat }) => chat) });
  else if (["process.died", "provider.ready"].includes(event.type)) followRun(queue, step);
  else if (queue.state() === "aborting") queue.endAbort();
  else followRun(queue, step);
  // A run that comes back with no step left ends there.
  if (event.type === "slot.granted" && step.emitted("postNotice").length > 0) queue.endRun();
  if (step.emitted("askApproval").length > 0) queue.awaitApproval();
  return queue;
}

const KEPT_AS = { keepAsHistory: "history", keepForPerson: "taken_over" };
const RUN_OUTCOMES = ["replying", "silent", "withheld", "failed", "set_aside"];

/** The last fate that a step gives each message. The store keeps a final fate, so `settled` messages are left out. */
function fatesIn({ effects }, settled) {
  const fates = {};
  for (const { type, messages, messageId, verdict } of effects) {
    if (type === "refuseByHook" && !settled.includes(messageId)) fates[messageId] = "ended";
    if (type !== "decide" && !KEPT_AS[type]) continue;
    const { fate, into } = verdict ?? { fate: KEPT_AS[type] };
    const word = RUN_OUTCOMES.includes(fate) ? "ended" : into ? `${fate} into ${into}` : fate;
    for (const id of messages) if (!settled.includes(id)) fates[id] = word;
  }
  return fates;
}

/** Who is owed a notice is held to a rule of its own. */
const linesOf = (summary) => summary && { ...summary, owed: undefined };

function viewOfMachine(step, settled) {
  const { batches, queue, senders = [], overflow, run, deadlines } = step.after.context;
  return {
    state: stateOf(step.after),
    fates: fatesIn(step, settled),
    prompts: step.emitted("recordInputs").map(({ as, lead, inputs, overflow: summary }) => ({
      as,
      lead,
      inputs: inputs.map(({ messages }) => messages),
      summary: linesOf(summary),
    })),
    held: batches.map(({ sender, input, firstAt }) => [sender, input.messages, firstAt]),
    waiting: queue.map(({ id, messages, heldOver }) => [id, messages, heldOver]),
    summaries: overflow.map(linesOf),
    line: senders.filter((sender) => queue.some((input) => input.sender === sender)),
    run: run ? [run.lead.id, idsOf(run.inputs)] : undefined,
    deadlines: {
      debounce: deadlines.debounce,
      // The window means nothing while no message waits.
      quiet: queue.length > 0 ? deadlines.quiet : undefined,
      run: deadlines.run,
      halt: deadlines.halt,
    },
  };
}

function viewOfReference(queue) {
  const { fates, prompts, held, waiting, summaries, run } = queue;
  return {
    state: queue.state(),
    fates,
    prompts,
    held: held.map(({ sender, parts, firstAt }) => [sender, idsOf(parts), firstAt]),
    waiting: waiting.map(({ id, messages, missedRun }) => [id, messages, missedRun]),
    summaries,
    line: queue.senders(),
    run: run && [run.lead.id, idsOf(run.inputs)],
    deadlines: queue.deadlines(),
  };
}

function compare(step, before, after) {
  const settled = idsOf(before.run?.inputs ?? []).filter((id) => !before.undecidedInRun().includes(id));
  const machine = viewOfMachine(step, settled);
  const reference = viewOfReference(after);
  return same(machine, reference)
    ? undefined
    : { machine: JSON.stringify(machine), reference: JSON.stringify(reference) };
}

/**
 * Holds the session machine to the reference queue. All that the reference remembers is compared after every step, so
 * two paths that meet in the machine have met in the reference too.
 */
export const oracle = { initial: new ReferenceQueue(), next, compare };
