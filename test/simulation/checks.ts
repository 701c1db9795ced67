import { isFinal } from "../../machines/fate.ts";
import { recordingOf, replay } from "../../src/operator/replay.ts";
import { versionId } from "../../storage/agent/messages.ts";
import { AgentStore } from "../../storage/agent/store.ts";
import { createEditChecks, idsIn, OWN_WORDS } from "./edit-checks.ts";
import { createJobChecks } from "./job-checks.ts";
import { AGENTS, APPROVER, GUEST } from "./scenario.ts";
import { createTaskChecks } from "./task-checks.ts";

const WAS_QUEUED_TO_STEER = "SELECT 1 FROM messages WHERE platform_id = ? AND timeline LIKE '%in steer mode%'";
/** At its arrival: a rebuilt session may hold a message that a steer has rightly passed already. */
const WAS_DEBOUNCED = "SELECT 1 FROM messages WHERE platform_id = ? AND timeline ->> '$[1].fate' = 'debouncing'";
const textOf = ({ content }) => content.map((part) => part.text ?? "").join(" ");
const wordsIn = (text) => text.match(/\bw\d+\b/g) ?? [];

/** Judges a simulation by what people, platforms and providers see of it, and by what is on disk. */
export function createChecks(world, rules, stateDir) {
  const stores = AGENTS.map((agentId) => new AgentStore(stateDir, agentId));
  const seen = new Map(stores.map((store) => [store, { messages: 0, tasks: 0, transcript: 0, outbox: 0 }]));
  const [written, words, turns, working] = [new Map(), new Map(), new Map(), new Map()];
  const [stored, consumed, executed, shown] = [new Set(), new Set(), new Set(), new Set()];
  const [chunks, arrivals, latest] = [new Map(), new Map(), new Map()];
  const tasks = createTaskChecks(world, stores, expect);
  const jobs = createJobChecks(stores, expect);
  const edits = createEditChecks(stores, written, expect);
  /** What was written, by the ID under which it is stored, and by agent and row. */
  const [byPlatformId, byRow] = [new Map(), new Map()];
  const isReviewed = ({ chat }) => rules.hasStaff && chat?.isReviewed;
  let hasNews = false;

  function expect(holds, rule, detail) {
    if (!holds) checks.violated(rule, detail);
  }

  function inOrder(line, serial, rule) {
    expect(serial > (latest.get(line) ?? 0), rule, `${serial} came after ${latest.get(line)} in ${line}`);
    latest.set(line, serial);
  }

  /** The message or edit in a row. Its text is its own or a later edit's, unless it has been deleted. */
  function saidIn(agentId, { messageId, text }) {
    const said = byRow.get(`${agentId}/${messageId}`);
    const [word] = idsIn(text);
    const origin = ({ id, messageId: edited = id }) => edited;
    const isOwn = word ? origin(written.get(word)) === origin(said) : edits.isDeleted(origin(said));
    expect(isOwn, OWN_WORDS, `${said.id} reads ${text}`);
    return said;
  }

  function notePost({ turn, kind }) {
    if (kind === "tool" && turn.scheduled) turn.scheduled.hasPosted = true;
  }

  const ROWS = {
    messages(store, row) {
      const [{ agentId }, { platform_id: platformId, fate }] = [store, row];
      if (platformId === null) return jobs.started(store, row);
      if (fate === "duplicate") return;
      const message = byPlatformId.get(platformId);
      const { id } = message;
      expect(!stored.has(`${agentId}/${id}`), "no message is consumed twice", `${id} was admitted again`);
      stored.add(`${agentId}/${id}`);
      byRow.set(`${agentId}/${row.id}`, message);
      message.epoch ??= checks.epoch;
      edits.stored(store, message, row);
    },

    tasks(store, { code }) {
      tasks.opened(store, code);
      // A post that is held for review counts as made.
      for (const word of wordsIn(store.tasks.find(code).text ?? "")) notePost(words.get(word));
    },

    transcript({ agentId, db }, { session_key: key, role, entry: json }) {
      if (role !== "user" && role !== "marker") return;
      const entry = JSON.parse(json);
      if (entry.line?.messageId) {
        const { id } = saidIn(agentId, entry.line);
        expect(!consumed.has(`${agentId}/${id}`), "no message is consumed twice", `${id} also went to a person`);
        consumed.add(`${agentId}/${id}`);
        tasks.kept(key, written.get(id));
      }
      if (role === "marker") return;
      const scheduled = jobs.turnOf(agentId, entry);
      if (scheduled) return void turns.set(key, { key, chat: scheduled.chat, scheduled });
      const said = entry.said.map((one) => saidIn(agentId, one));
      edits.entered(agentId, entry, said);
      const [{ chat }] = said;
      const strays = idsIn(textOf(entry)).filter((id) => written.get(id).chat !== chat);
      expect(strays.length === 0, "no turn mixes conversations", `${strays} are not of chat ${chat.index}`);
      for (const { id, serial, sender, type } of said) {
        // Messages that were debounced together are queued under the config of the newest.
        const wasHeld = db.get(WAS_DEBOUNCED, id) !== undefined;
        const { epoch } = wasHeld ? said.findLast((other) => other.sender.id === sender.id) : written.get(id);
        expect(!consumed.has(`${agentId}/${id}`), "no message is consumed twice", `${id} is in two turns`);
        consumed.add(`${agentId}/${id}`);
        // An edit steers its message's run whatever waits.
        if (type === "edit") continue;
        // A steer may pass a room event, or a message that an earlier config queued in another mode.
        // A copy that waited for another agent is queued under the config of its release.
        const isRelayed = agentId !== AGENTS[0] && rules.strategy === "sequential";
        const steers = isRelayed && db.get(WAS_QUEUED_TO_STEER, id) !== undefined;
        inOrder([key, chat.index, sender.id, epoch, entry.ambient, steers].join(), serial, "messages keep their order");
      }
      const isPrivate = entry.ambient || (chat.peer.kind !== "direct" && rules.roomReplies === "message_tool");
      turns.set(key, { key, chat, isPrivate, hasGuest: said.at(-1).sender.id === GUEST });
    },

    outbox: (store, { id, letter }) => void chunks.set(JSON.parse(letter).idempotencyKey, { store, id }),
  };

  function beginWork(process, key, work) {
    const others = (working.get(key) ?? []).filter((other) => other.process === process && !other.signal.aborted);
    const mayOverlap = [work, ...others].every(({ effect }) => effect === "readOnly");
    expect(others.length === 0 || mayOverlap, "one run per session", key);
    const entry = { ...work, process };
    working.set(key, [...others, entry]);
    return () =>
      void working.set(
        key,
        working.get(key).filter((other) => other !== entry),
      );
  }

  function checkPairing(messages) {
    let open = [];
    for (const message of messages) {
      const isResult = message.role === "toolResult";
      expect(isResult ? open.includes(message.toolCallId) : open.length === 0, "tool calls are paired", `${open}`);
      const calls = message.content.filter(({ type }) => type === "toolCall").map(({ id }) => id);
      open = isResult ? open.filter((id) => id !== message.toolCallId) : calls;
    }
    expect(open.length === 0, "tool calls are paired", `${open}`);
  }

  function checkAnswered(store, id) {
    const rows = store.db.all("SELECT entry FROM transcript WHERE turn = ? AND role = 'assistant'", id);
    const finals = rows
      .map(({ entry }) => JSON.parse(entry))
      .filter(({ content, unsent }) => content.length === 1 && unsent !== "discarded");
    // A scheduled turn that has posted with the tool keeps its final to itself.
    const isOwed = ({ turn }) => !turn.isPrivate && !turn.scheduled?.hasPosted;
    const owed = finals.flatMap((entry) => wordsIn(textOf(entry))).filter((word) => isOwed(words.get(word)));
    expect(
      owed.every((word) => shown.has(word)),
      "an answered message got its whole answer",
      `${store.agentId}/${id}`,
    );
  }

  function checkAtRest(store) {
    const unfinished = [...store.sessions.unfinished(), ...store.outbox.unsent().map(({ id }) => `send ${id}`)];
    expect(unfinished.length === 0, "everything is idle in the end", unfinished.join());
    for (const { id, fate, timeline, message, prompt, entryId } of store.messages.newest({}, -1)) {
      const finals = timeline.filter((step) => isFinal(step.fate));
      expect(isFinal(fate) && finals.length === 1, "every message has one fate", `${message.id} is ${fate}`);
      // A job's prompt was never said in the chat, so it is not kept for the person who has taken that over.
      const isLeftOut = fate === "taken_over" && prompt.trigger !== undefined;
      const wasHeard = entryId !== null || message.Body?.startsWith("/") || isLeftOut;
      expect(
        wasHeard || !["answered", "merged", "steered", "taken_over"].includes(fate),
        "fates are true",
        `${message.id} ${fate}`,
      );
      if (fate === "answered") checkAnswered(store, id);
      checks.fates[fate] = (checks.fates[fate] ?? 0) + 1;
    }
    for (const { key } of store.sessions.list(-1)) {
      const { mismatch } = replay(recordingOf(store, key));
      expect(!mismatch, "the journal replays to the snapshot", `${key}: ${mismatch}`);
    }
  }

  const checks = {
    violation: undefined,
    /** Counts changes of config. */
    epoch: 0,
    fates: {},
    lastTypingAt: 0,
    stores,
    tasks,
    jobs,
    edits,

    violated(rule, detail) {
      checks.violation ??= { rule, detail };
    },
    wrote(message, serial, chat) {
      const { id, messageId } = message;
      written.set(id, { ...message, serial, chat });
      byPlatformId.set(messageId ? versionId(messageId, id) : id, written.get(id));
    },
    committed: () => void (hasNews = true),
    events: () => stores.reduce((sum, { db }) => sum + db.get("SELECT count(*) AS n FROM journal").n, 0),
    typed: () => void (checks.lastTypingAt = world.now()),

    /** Checks the rows that were committed since it last looked. */
    catchUp() {
      if (!hasNews) return;
      hasNews = false;
      for (const [store, lastIds] of seen) {
        for (const [table, check] of Object.entries(ROWS)) {
          for (const row of store.db.all(`SELECT * FROM ${table} WHERE id > ?`, lastIds[table])) {
            lastIds[table] = row.id;
            check(store, row);
          }
        }
      }
      tasks.caughtUp();
      jobs.caughtUp();
    },

    acknowledged({ id }) {
      checks.catchUp();
      const isStored = written.get(id).chat.agents.every((agentId) => stored.has(`${agentId}/${id}`));
      expect(isStored, "nothing is acknowledged before it is stored", id);
      edits.acknowledged(written.get(id));
    },

    modelCalled(process, request) {
      checks.catchUp();
      checkPairing(request.messages);
      const names = request.tools.map(({ name }) => name);
      const turn = turns.get(request.cacheKey);
      if (names.length > 0) turns.set(request, { ...turn, isRecovery: names.length === 1 });
      if (names.length > 0 && !request.signal.aborted) tasks.worksFor(turn);
      expect(!(turn?.hasGuest && names.includes("write")), "a guest never has an owner's tools", request.cacheKey);
      const quoted = names.length === 1 && request.messages.map(textOf).findLast((text) => /was not posted/.test(text));
      const isSecond = quoted && wordsIn(quoted).some((word) => words.get(word).turn.isRecovery);
      expect(!isSecond, "at most one recovery retry", request.cacheKey);
      return beginWork(process, request.cacheKey, request);
    },
    /** Nothing for a request for a summary. */
    turnOf: (request) => turns.get(request),

    toolCalled(process, { name, effect }, args, { callId, sessionKey, signal }) {
      checks.catchUp();
      if (name === "pay") tasks.paid(callId, args);
      if (!signal.aborted) tasks.worksFor(turns.get(sessionKey));
      expect(effect === "readOnly" || !executed.has(callId), "no tool with effects is repeated", callId);
      executed.add(callId);
      return beginWork(process, sessionKey, { effect, signal });
    },

    words: (turn, kind, count) =>
      Array.from({ length: count }, () => {
        const serial = words.size + 1;
        words.set(`w${serial}`, { turn, kind, serial });
        return `w${serial}`;
      }),

    requested({ channel, accountId, to, threadId, content }) {
      // A reviewer is shown drafts.
      if (to === APPROVER.peer.id) return;
      checks.catchUp();
      for (const word of wordsIn(content.text)) {
        const { turn, kind } = words.get(word);
        if (kind === "stale") return checks.violated("no stale result is sent", word);
        const { chat } = turn;
        const isRight =
          [chat.channel, chat.accountId, chat.peer.id, chat.threadId].join() ===
          [channel, accountId, to, threadId].join();
        expect(isRight, "no reply goes to the wrong place", `${word} of chat ${chat.index} went to ${accountId}/${to}`);
        expect(kind === "tool" || !turn.isPrivate, "no private text is sent", word);
        if (isReviewed(turn)) tasks.requested(word);
        notePost({ turn, kind });
      }
    },

    delivered(call, { to, idempotencyKey, content }) {
      if (to === APPROVER.peer.id) return;
      checks.catchUp();
      tasks.delivered(content.text);
      for (const word of wordsIn(content.text)) shown.add(word);
      // Previews are sent past the outbox.
      const chunk = call === "send" && chunks.get(idempotencyKey);
      if (!chunk) return;
      arrivals.set(chunk, (arrivals.get(chunk) ?? 0) + 1);
      if (arrivals.get(chunk) > 1) return;
      for (const word of wordsIn(content.text)) {
        const { turn, serial } = words.get(word);
        // Drafts go in the order in which they are sent.
        const line = isReviewed(turn) ? tasks.draftOf(word) : `${turn.key} to ${turn.chat?.index}`;
        inOrder(line, serial, "replies keep their order and come once");
      }
    },

    atRest(gateway, platform) {
      expect(platform.isDrained(), "everything is idle in the end", "messages are unacknowledged");
      tasks.atRest();
      jobs.atRest();
      edits.atRest();
      stores.forEach(checkAtRest);
      for (const [{ store, id }, count] of arrivals) {
        const mayRepeat = rules.onUncertain === "resend" && store.outbox.get(id).uncertain;
        expect(count === 1 || mayRepeat, "only an uncertain send is repeated", `send ${id}`);
      }
      const { router } = gateway.host;
      const awake = router.context.awake?.length ?? 0;
      const held = awake + router.context.running.length + router.context.waiting.length;
      expect(held === 0, "everything is idle in the end", `${awake} awake, ${JSON.stringify(router.context)}`);
      expect(world.now() - checks.lastTypingAt > 60_000, "everything is idle in the end", "typing goes on");
    },
  };
  return checks;
}
