// The rules of docs/queue.md as a plain program. It imports nothing, so that it shares no mistake with the machine.

const MAX_DEBOUNCE_WINDOWS = 5;
const MAX_QUIET_WINDOWS = 4;
const ABORT_GRACE_MS = 3000;

const idsOf = (inputs) => inputs.flatMap(({ messages }) => messages);
const agree = (a, b, ...fields) => fields.every((field) => a[field] === b[field]);
const sameAudience = (a, b) => agree(a, b, "source", "permissions");
const mayShareTurn = (a, b) => sameAudience(a, b) && agree(a, b, "kind", "visibleReplies", "reviewed");
const chatOf = ({ chat, source }) => chat ?? source;

/** One session's debounce and queue. What a run does between two boundaries is not its business. */
export class ReferenceQueue {
  now = 0;
  /** Debounced text, one entry for each sender. */
  held = [];
  waiting = [];
  /** Senders who have a message waiting, in the order of their turns. */
  line = [];
  quietUntil = undefined;
  /** What `drop: summarize` has yet to tell the model, one entry for each audience. */
  summaries = [];
  /** `{ lead, inputs, isActive, isSuspended, isRecovery, deadline, msLeft }` */
  run = undefined;
  /** When the session stops waiting for an aborted run's work. */
  abortingUntil = undefined;
  /** The chats that a person has, and how many replies wait for a reviewer. */
  taken = [];
  drafts = 0;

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
    if (this.taken.includes(chatOf(input))) return this.decide(input.messages, "taken_over");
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
    for (let rivals; (rivals = this.waiting.filter(({ source }) => source === input.source)).length >= cap;) {
      const all = [...rivals, input];
      const load = (one) => all.filter(({ sender }) => sender === one.sender).length;
      const heaviest = all.filter((one) => all.every((other) => load(other) <= load(one)));
      const excess = drop === "new" ? heaviest.at(-1) : heaviest[0];
      this.decide(excess.messages, "dropped");
      if (excess === input) return;
      // Dropping the oldest does not put off the end of the quiet window.
      const [oldest, second, ...rest] = this.waiting;
      if (excess === oldest) this.waiting = second ? [{ ...second, cameAt: oldest.cameAt }, ...rest] : [];
      else this.waiting = this.waiting.filter((other) => other !== excess);
      if (drop === "summarize") this.summarize(excess, input);
    }

    // With a cap of 1, making room can leave the session idle, and then the arrival skips the quiet window.
    if (this.isIdle()) return this.choose([input]);
    this.enqueue(input, debounceMs);
  }

  isIdle() {
    return !this.run && this.abortingUntil === undefined && this.waiting.length === 0;
  }

  senders() {
    return this.line.filter((sender) => this.waiting.some((input) => input.sender === sender));
  }

  enqueue(input, windowMs) {
    const latest = (this.waiting[0]?.cameAt ?? this.now) + MAX_QUIET_WINDOWS * windowMs;
    const end = Math.min(this.now + windowMs, latest);
    this.line = [...new Set([...this.senders(), input.sender])];
    this.waiting = [...this.waiting, { ...input, cameAt: this.now }];
    if (!input.origin) this.quietUntil = end > this.now ? end : undefined;
    this.decide(input.messages, "queued");
    this.drain();
  }

  /** What nobody typed is neither dropped nor cut short. */
  interrupt(input) {
    this.discard(({ origin }) => !origin);
    this.summaries = [];
    const untyped = this.waiting;
    this.waiting = [input, ...untyped];
    this.line = [...new Set(this.waiting.map(({ sender }) => sender))];
    this.quietUntil = undefined;
    this.decide(input.messages, "queued");
    if (!this.run?.lead.origin) this.abort("stopped");
    this.drain();
  }

  /** Keeps the latest `cap` lines of an audience, and the latest `cap` audiences besides those that still wait. */
  summarize(input, arrival) {
    const { cap } = arrival.queue;
    const { lines = [], count = 0 } = this.summaries.find((entry) => sameAudience(entry, input)) ?? {};
    const { source, permissions, messages } = input;
    const summary = { source, permissions, lines: [...lines, messages].slice(-cap), count: count + 1 };
    const all = [...this.summaries.filter((entry) => !sameAudience(entry, input)), summary];
    const waits = (entry) => [...this.waiting, arrival].some((other) => sameAudience(entry, other));
    this.summaries = all.filter((entry) => waits(entry) || all.slice(-cap).includes(entry));
  }

  endQuiet() {
    this.quietUntil = undefined;
    this.drain();
  }

  /** The next turn is the oldest message of the first sender in line and, under `collect`, the like ones of its chat. */
  drain() {
    if (this.run || this.abortingUntil !== undefined || this.quietUntil !== undefined) return;
    const [oldest] = this.waiting;
    if (!oldest) return;
    const isInterrupt = oldest.kind === "request" && oldest.queue.mode === "interrupt";
    const first = isInterrupt ? oldest : this.waiting.find(({ sender }) => sender === this.senders()[0]);

    const collects = (input) => input.queue.mode === "collect" && input.kind !== "compact";
    const joins = (input) => input === first || (collects(first) && collects(input) && mayShareTurn(first, input));
    const chat = this.waiting.filter(({ source }) => source === first.source);
    // Nothing passes a message of its own sender, and the turn ends at the first after `first` that cannot join.
    const before = chat.slice(0, chat.indexOf(first));
    const stuck = (input, upTo) => upTo.some((other) => other.sender === input.sender && !joins(other));
    const turn = before.filter((input, index) => !stuck(input, before.slice(0, index + 1)));
    for (const input of chat.slice(before.length).filter((later) => !stuck(later, before))) {
      if (!joins(input)) break;
      turn.push(input);
    }
    this.waiting = this.waiting
      .filter((input) => !turn.includes(input))
      .map((input) => ({ ...input, missedRun: true }));
    this.choose(turn);
  }

  /** Whoever has just had a run goes to the back of the line. */
  forgetRun() {
    const wasServed = (sender) => this.run.inputs.some((input) => input.sender === sender);
    this.line = [...this.senders().filter((sender) => !wasServed(sender)), ...this.senders().filter(wasServed)];
    this.run = undefined;
  }

  // The run

  choose(inputs) {
    this.run = { lead: inputs.at(-1), inputs, isActive: false, isRecovery: false };
  }

  grantSlot() {
    if (this.run?.wantsSlotBack) {
      const { msLeft } = this.run;
      const deadline = msLeft === undefined ? undefined : this.now + msLeft;
      this.run = { ...this.run, isSuspended: false, wantsSlotBack: false, deadline, msLeft: undefined };
      this.boundary();
      this.run = { ...this.run, owesApprovedCall: false };
      return;
    }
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
    const { lead, isActive, isRecovery, isFailing } = this.run ?? {};
    if (!isActive || isRecovery || isFailing || lead.kind !== "request") return [];
    const steers = this.waiting.filter((input) => input.queue.mode === "steer" && mayShareTurn(lead, input));
    const isSomebodyElses = ({ source, sender }) => source !== lead.source || sender !== lead.sender;
    const isKeptWaiting = (input) => !steers.includes(input) && input.kind !== "room_event" && isSomebodyElses(input);
    if (this.run.inputs.at(-1) !== lead && this.waiting.some(isKeptWaiting)) return [];
    return steers.every(({ missedRun }) => missedRun) ? [] : steers;
  }

  /** The run is between two steps. Returns whether it took anything. */
  boundary() {
    const steers = this.steers();
    if (steers.length === 0 || this.quietUntil !== undefined || this.run.owesApprovedCall) return false;
    this.waiting = this.waiting.filter((input) => !steers.includes(input));
    this.run = { ...this.run, inputs: [...this.run.inputs, ...steers] };
    this.prompt("steer", steers);
    this.decide(idsOf(steers), `steered into ${this.run.lead.id}`);
    return true;
  }

  answer() {
    if (!this.boundary()) this.endRun();
  }

  suspend() {
    this.run = { ...this.run, isSuspended: true };
  }

  /** The wait for a slot does not count towards the deadline. */
  askForSlotBack() {
    const { deadline } = this.run;
    const msLeft = deadline === undefined ? this.run.msLeft : deadline - this.now;
    this.run = { ...this.run, isSuspended: true, wantsSlotBack: true, deadline: undefined, msLeft };
  }

  skipDowntime(ms) {
    if (this.run?.deadline !== undefined) this.run = { ...this.run, deadline: this.run.deadline + ms };
  }

  followClock(byMs) {
    const moved = (time) => (time === undefined ? undefined : time + byMs);
    this.skipDowntime(byMs);
    this.held = this.held.map((entry) => ({ ...entry, firstAt: moved(entry.firstAt), dueAt: moved(entry.dueAt) }));
    this.waiting = this.waiting.map((input) => ({ ...input, cameAt: moved(input.cameAt) }));
    this.quietUntil = moved(this.quietUntil);
    this.abortingUntil = moved(this.abortingUntil);
  }

  /** The run asks for a slot again, to have its private answer sent. */
  recover() {
    this.run = { ...this.run, isActive: false, isRecovery: true, deadline: undefined };
  }

  endRun() {
    this.decide([this.run.lead.id], "ended");
    this.forgetRun();
    this.drain();
  }

  // Stopping

  stop(sender) {
    this.discardHeld((entry) => sender === undefined || entry.sender === sender);
    this.discard(({ origin }) => sender === undefined || !origin);
    this.summaries = [];
    if (sender === undefined || !this.run?.lead.origin || this.run.isActive) this.abort("stopped");
    this.drain();
  }

  cancel(id) {
    this.discardHeld(({ parts }) => idsOf(parts).includes(id));
    this.discard(({ messages }) => messages.includes(id));
    if (idsOf(this.run?.inputs ?? []).includes(id)) this.abort("stopped");
    this.drain();
  }

  discardHeld(isDiscarded, fate = "stopped") {
    this.decide(idsOf(this.held.filter(isDiscarded).flatMap(({ parts }) => parts)), fate);
    this.held = this.held.filter((entry) => !isDiscarded(entry));
  }

  discard(isDiscarded, fate = "stopped") {
    this.decide(idsOf(this.waiting.filter(isDiscarded)), fate);
    this.waiting = this.waiting.filter((input) => !isDiscarded(input));
  }

  abort(fate) {
    if (!this.run) return;
    this.decide(this.undecidedInRun(), fate);
    if (this.run.isActive) this.abortingUntil = this.now + ABORT_GRACE_MS;
    this.forgetRun();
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

  // People

  /** Nor does the wait for a person count towards the deadline. */
  awaitApproval() {
    this.askForSlotBack();
    this.run = { ...this.run, wantsSlotBack: false, awaitsApproval: true };
  }

  /** No steer comes between a yes and its call. */
  endApproval(isApproved) {
    this.run = { ...this.run, wantsSlotBack: true, awaitsApproval: false, owesApprovedCall: isApproved };
  }

  /** The person gets all of that chat that has no answer yet. A run that hands off has no work left to abort. */
  takeOver(chat, byRun = false) {
    const isOfChat = (input) => chatOf(input) === chat;
    this.taken = [...this.taken, chat];
    this.discardHeld(({ parts }) => isOfChat(parts[0]), "taken_over");
    this.discard(isOfChat, "taken_over");
    if (this.run && isOfChat(this.run.lead)) this.abort("taken_over");
    if (byRun) this.abortingUntil = undefined;
    this.drain();
  }

  handBack(chats) {
    this.taken = this.taken.filter((chat) => !chats.includes(chat));
  }

  // What can be seen from outside

  state() {
    if (this.abortingUntil !== undefined) return "aborting";
    if (this.run?.isSuspended) return this.run.awaitsApproval ? "awaitingApproval" : "suspended";
    if (this.run?.isActive) return this.steers().length > 0 ? "steering" : "running";
    if (this.run) return "awaitingSlot";
    if (this.waiting.length > 0) return "draining";
    if (this.held.length > 0) return "debouncing";
    if (this.taken.length > 0) return "takenOver";
    return this.drafts > 0 ? "awaitingReview" : "idle";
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
