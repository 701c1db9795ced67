// The rules of docs/queue.md as a plain program. It imports nothing, so that it shares no mistake with the machine.

const MAX_DEBOUNCE_WINDOWS = 5;
const ABORT_GRACE_MS = 3000;

const idsOf = (inputs) => inputs.flatMap(({ messages }) => messages);
const agree = (a, b, ...fields) => fields.every((field) => a[field] === b[field]);
const sameAudience = (a, b) => agree(a, b, "source", "permissions");
const mayShareTurn = (a, b) => sameAudience(a, b) && agree(a, b, "kind", "visibleReplies");

/** One session's debounce and queue. What a run does between two boundaries is not its business. */
export class ReferenceQueue {
  now = 0;
  /** Debounced text, one entry for each sender. */
  held = [];
  waiting = [];
  quietUntil = undefined;
  /** What `drop: summarize` has yet to tell the model, one entry for each audience. */
  summaries = [];
  /** `{ lead, inputs, isActive, isRecovery, deadline }` */
  run = undefined;
  /** When the session stops waiting for an aborted run's work. */
  abortingUntil = undefined;

  /** What the latest event decided: each message's fate, and what the model was given. */
  fates = {};
  prompts = [];

  /** A copy for an event at `now`. The other methods replace lists rather than change them, so copies can share. */
  at(now) {
    return Object.assign(new ReferenceQueue(), this, { now, fates: {}, prompts: [] });
  }

  decide(ids, fate) {
    for (const id of ids) this.fates[id] = fate;
  }

  // Inbound debounce

  receive({ input, sender, hold }) {
    this.release((entry) => entry.sender === sender && entry.group !== hold?.group);
    if (!hold) return this.admit(input);

    const earlier = this.held.find((entry) => entry.sender === sender);
    const parts = [...(earlier?.parts ?? []), input];
    const firstAt = earlier?.firstAt ?? this.now;
    const dueAt = Math.min(this.now + hold.windowMs, firstAt + MAX_DEBOUNCE_WINDOWS * hold.windowMs);
    this.held = [
      ...this.held.filter((entry) => entry !== earlier),
      { sender, group: hold.group, parts, firstAt, dueAt },
    ];
    this.decide([input.id], "debouncing");
  }

  release(isReleased) {
    const released = this.held.filter(isReleased);
    this.held = this.held.filter((entry) => !isReleased(entry));
    for (const { parts } of released) {
      // One mention addresses the whole batch, and the reply answers the newest.
      const settings = parts.findLast(({ kind }) => kind === "request") ?? parts.at(-1);
      this.admit({ ...settings, id: parts.at(-1).id, messages: idsOf(parts) });
    }
  }

  // The queue

  admit(input) {
    if (input.kind === "unaddressed") return this.decide(input.messages, "history");
    if (input.kind === "request" && input.queue.mode === "interrupt" && !this.isIdle()) return this.interrupt(input);

    const { cap, drop, debounceMs } = input.queue;
    if (this.waiting.length >= cap && drop === "new") return this.decide(input.messages, "dropped");
    while (this.waiting.length >= cap) {
      const [oldest, ...rest] = this.waiting;
      this.waiting = rest;
      this.decide(oldest.messages, "dropped");
      if (drop === "summarize") this.summarize(oldest, cap);
    }

    // With a cap of 1, making room can leave the session idle, and then the arrival skips the quiet window.
    if (this.isIdle()) return this.choose([input]);
    this.enqueue(input, debounceMs);
  }

  isIdle() {
    return !this.run && this.abortingUntil === undefined && this.waiting.length === 0;
  }

  enqueue(input, windowMs) {
    this.waiting = [...this.waiting, input];
    this.quietUntil = windowMs > 0 ? this.now + windowMs : undefined;
    this.decide(input.messages, "queued");
    this.drain();
  }

  interrupt(input) {
    this.discard(() => true);
    this.summaries = [];
    this.abort("stopped");
    this.enqueue(input, 0);
  }

  /** Keeps the latest `cap` lines of an audience, and the latest `cap` audiences. */
  summarize(input, cap) {
    const { lines = [], count = 0 } = this.summaries.find((entry) => sameAudience(entry, input)) ?? {};
    const { source, permissions, messages } = input;
    const summary = { source, permissions, lines: [...lines, messages].slice(-cap), count: count + 1 };
    this.summaries = [...this.summaries.filter((entry) => !sameAudience(entry, input)), summary].slice(-cap);
  }

  endQuiet() {
    this.quietUntil = undefined;
    this.drain();
  }

  /** The next turn is the oldest waiting message and, under `collect`, the like ones that follow it in its chat. */
  drain() {
    if (this.run || this.abortingUntil !== undefined || this.quietUntil !== undefined) return;
    const [first, ...others] = this.waiting;
    if (!first) return;

    const collects = (input) => input.queue.mode === "collect" && input.kind !== "compact";
    const turn = [first];
    for (const input of others.filter(({ source }) => source === first.source)) {
      if (!collects(first) || !collects(input) || !mayShareTurn(first, input)) break;
      turn.push(input);
    }
    this.waiting = others.filter((input) => !turn.includes(input)).map((input) => ({ ...input, missedRun: true }));
    this.choose(turn);
  }

  // The run

  choose(inputs) {
    this.run = { lead: inputs.at(-1), inputs, isActive: false, isRecovery: false };
  }

  grantSlot() {
    if (!this.run || this.run.isActive) return;
    const { lead, inputs, isRecovery } = this.run;
    const { timeoutMs } = lead.limits;
    this.run = { ...this.run, isActive: true, deadline: timeoutMs > 0 ? this.now + timeoutMs : undefined };
    if (!isRecovery && lead.kind !== "compact") {
      this.prompt("turn", inputs);
      this.decide(idsOf(inputs), `merged into ${lead.id}`);
    }
    this.decide([lead.id], "running");
    this.boundary();
  }

  prompt(as, inputs) {
    const summary = this.summaries.find((entry) => sameAudience(entry, inputs[0]));
    this.summaries = this.summaries.filter((entry) => entry !== summary);
    this.prompts.push({ as, lead: this.run.lead.id, inputs: inputs.map(({ messages }) => messages), summary });
  }

  /** A message that missed its run gets a turn of its own, unless a newer steer would then overtake it. */
  steers() {
    const { lead, isActive, isRecovery } = this.run ?? {};
    if (!isActive || isRecovery || lead.kind !== "request") return [];
    const steers = this.waiting.filter((input) => input.queue.mode === "steer" && mayShareTurn(lead, input));
    return steers.every(({ missedRun }) => missedRun) ? [] : steers;
  }

  /** The run is between two steps. Returns whether it took anything. */
  boundary() {
    const steers = this.steers();
    if (steers.length === 0 || this.quietUntil !== undefined) return false;
    this.waiting = this.waiting.filter((input) => !steers.includes(input));
    this.run = { ...this.run, inputs: [...this.run.inputs, ...steers] };
    this.prompt("steer", steers);
    this.decide(idsOf(steers), `steered into ${this.run.lead.id}`);
    return true;
  }

  answer() {
    if (!this.boundary()) this.endRun();
  }

  /** The run asks for a slot again, to have its private answer sent. */
  recover() {
    this.run = { ...this.run, isActive: false, isRecovery: true, deadline: undefined };
  }

  endRun() {
    this.decide([this.run.lead.id], "ended");
    this.run = undefined;
    this.drain();
  }

  // Stopping

  stop(sender) {
    this.discardHeld((entry) => sender === undefined || entry.sender === sender);
    this.discard(() => true);
    this.summaries = [];
    this.abort("stopped");
  }

  cancel(id) {
    this.discardHeld(({ parts }) => idsOf(parts).includes(id));
    this.discard(({ messages }) => messages.includes(id));
    if (idsOf(this.run?.inputs ?? []).includes(id)) this.abort("stopped");
    this.drain();
  }

  discardHeld(isDiscarded) {
    this.decide(idsOf(this.held.filter(isDiscarded).flatMap(({ parts }) => parts)), "stopped");
    this.held = this.held.filter((entry) => !isDiscarded(entry));
  }

  discard(isDiscarded) {
    this.decide(idsOf(this.waiting.filter(isDiscarded)), "stopped");
    this.waiting = this.waiting.filter((input) => !isDiscarded(input));
  }

  abort(fate) {
    if (!this.run) return;
    this.decide(this.undecidedInRun(), fate);
    if (this.run.isActive) this.abortingUntil = this.now + ABORT_GRACE_MS;
    this.run = undefined;
  }

  /** Once a turn has begun, its other messages are merged or steered for good. */
  undecidedInRun() {
    const { lead, inputs, isActive, isRecovery } = this.run;
    return isActive || isRecovery ? [lead.id] : idsOf(inputs);
  }

  endAbort() {
    this.abortingUntil = undefined;
    this.drain();
  }

  // What can be seen from outside

  state() {
    if (this.abortingUntil !== undefined) return "aborting";
    if (this.run?.isActive) return this.steers().length > 0 ? "steering" : "running";
    if (this.run) return "awaitingSlot";
    if (this.waiting.length > 0) return "draining";
    return this.held.length > 0 ? "debouncing" : "idle";
  }

  deadlines() {
    return {
      debounce: this.held.length > 0 ? Math.min(...this.held.map(({ dueAt }) => dueAt)) : undefined,
      quiet: this.waiting.length > 0 ? this.quietUntil : undefined,
      run: this.run?.deadline,
      halt: this.abortingUntil,
    };
  }
}
