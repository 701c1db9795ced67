export const HAS_TRUE_FATE = "an edit or deletion is applied, or its fate says why not";
export const OWN_WORDS = "a turn has its own message's words";
export const OLD_WORDS = "replaced or deleted words never start a turn";
export const ANSWERED_ONCE = "an edit does not have a message answered twice";
export const STEERS = "an edit of a running message goes to its run";
export const CORRECTS = "the transcript loses words that were corrected or deleted";

/** A message's own entry, and the notes that tell of edits after a compaction. */
const SHOWN =
  "SELECT entry FROM transcript WHERE session_key = ? AND (id = ? OR entry LIKE '%was edited, and now reads%')";

/** The ID of a message or an edit is also its text. */
export const idsIn = (text) => text.match(/\bm\d+\b/g) ?? [];
const textOf = ({ content = [], text = "" }) => [text, ...content.map((part) => part.text ?? "")].join(" ");

/** The rules for edits and deletions. `written` has every message and event by its ID. */
export function createEditChecks(stores, written, expect) {
  /** By a message's ID, its edits and its deletion in the order in which they were made. */
  const revisions = new Map();
  /** By agent and ID: the stored row, and whether a turn has taken it. */
  const [rows, taken] = [new Map(), new Set()];
  /** The same for words that an acknowledged event has replaced, and edits that were made after the answer. */
  const [replaced, late] = [new Set(), new Set()];
  const counts = {};

  const versionsOf = (messageId) => [written.get(messageId), ...(revisions.get(messageId) ?? [])];
  const earlierThan = ({ id, messageId }) => versionsOf(messageId).filter((one) => serialOf(one.id) < serialOf(id));
  const serialOf = (id) => written.get(id).serial;
  function rowOf(store, { id }) {
    const rowId = rows.get(`${store.agentId}/${id}`);
    return rowId && store.messages.find(rowId);
  }

  function checkRefusal(store, event, { reason }) {
    const earlier = earlierThan(event).flatMap((one) => rowOf(store, one) ?? []);
    // Such a message was a room's chatter for no agent, or was for another agent of its broadcast.
    const wasNeverFor = ({ fate, prompt }) => !prompt || fate === "refused" || fate === "set_aside";
    expect(earlier.every(wasNeverFor), HAS_TRUE_FATE, `${store.agentId}/${event.id} was refused: ${reason}`);
  }

  function checkApplied(store, event, { joined }) {
    const target = store.messages.find(joined);
    const name = `${store.agentId}/${event.id}`;
    const versions = versionsOf(event.messageId);
    const [before] = earlierThan(event).filter((one) => rowOf(store, one)?.id === joined);
    expect(before, HAS_TRUE_FATE, `${name} was applied to another message`);
    const isCurrent = (word) => versions.some(({ id }) => id === word && serialOf(id) >= serialOf(event.id));
    const { Body, revised } = target.message;
    const hasChanged = event.type === "deletion" ? revised === "deleted" : isCurrent(Body);
    expect(hasChanged, HAS_TRUE_FATE, `${name} left its message as ${Body}`);

    // A deletion also reaches the edits that became messages.
    const changed = event.type === "deletion" ? earlierThan(event).flatMap((one) => rowOf(store, one) ?? []) : [target];
    const old = earlierThan(event).filter((one) => {
      const row = rowOf(store, one);
      return changed.some(({ id }) => id === row?.id || (row?.fate === "applied" && id === row.joined));
    });
    for (const { entry } of changed.flatMap(({ entryId, sessionKey }) => store.db.all(SHOWN, sessionKey, entryId))) {
      const kept = idsIn(textOf(JSON.parse(entry))).filter((word) => old.some(({ id }) => id === word));
      expect(kept.length === 0, CORRECTS, `${name} left ${kept.join()}`);
    }
  }

  return {
    /** How many edits and deletions ended in each way. */
    counts,

    isDeleted: (messageId) => versionsOf(messageId).at(-1).type === "deletion",

    made(event) {
      const versions = versionsOf(event.messageId);
      const addsMention = event.mentions?.bot && versions.some(({ mentions }) => !mentions.bot);
      for (const store of addsMention ? [] : stores) {
        const fates = versions.map((one) => rowOf(store, one)?.fate);
        if (fates[0] === "answered" && fates.slice(1).every((fate) => fate === "applied"))
          late.add(`${store.agentId}/${event.id}`);
      }
      revisions.set(event.messageId, [...versions.slice(1), event]);
    },

    stored(store, event, { id, fate, joined, prompt }) {
      rows.set(`${store.agentId}/${event.id}`, id);
      if (event.type !== "edit" || fate !== "applied" || JSON.parse(prompt).kind !== "request") return;
      const before = earlierThan(event).find((one) => rowOf(store, one)?.id === joined);
      const wasRunning = taken.has(`${store.agentId}/${before?.id}`) && rowOf(store, before).fate === "running";
      expect(!wasRunning, STEERS, `${store.agentId}/${event.id}`);
    },

    acknowledged(event) {
      for (const store of event.messageId ? stores : []) {
        const fate = rowOf(store, event)?.fate;
        if (fate === undefined || fate === "refused" || fate === "set_aside") continue;
        for (const { id } of earlierThan(event)) replaced.add(`${store.agentId}/${id}`);
      }
    },

    /** A turn has begun, or has been steered, with `said`. */
    entered(agentId, entry, said) {
      for (const word of idsIn(textOf(entry)))
        expect(!replaced.has(`${agentId}/${word}`), OLD_WORDS, `${agentId}/${word}`);
      for (const { id } of said) {
        expect(!late.has(`${agentId}/${id}`), ANSWERED_ONCE, `${agentId}/${id}`);
        taken.add(`${agentId}/${id}`);
      }
    },

    atRest() {
      for (const event of [...revisions.values()].flat()) {
        for (const store of stores.filter(({ agentId }) => written.get(event.id).chat.agents.includes(agentId))) {
          const row = rowOf(store, event);
          expect(row, HAS_TRUE_FATE, `${store.agentId}/${event.id} has none`);
          if (!row) continue;
          const verdict = row.timeline.at(-1);
          if (row.fate === "refused") checkRefusal(store, event, verdict);
          if (row.fate === "applied") checkApplied(store, event, row);
          const how = `${event.type} ${row.fate === "applied" ? `applied: ${verdict.reason}` : row.fate}`;
          counts[how] = (counts[how] ?? 0) + 1;
        }
      }
    },
    /** How many people made, whatever the number of agents that got each. */
    total: (type) => [...revisions.values()].flat().filter((event) => event.type === type).length,
  };
}
