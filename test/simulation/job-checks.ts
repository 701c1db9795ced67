import { isFinal } from "../../machines/fate.ts";
import { INTERRUPTED } from "../../machines/session/queue.ts";
import { HEARTBEAT_CHAT } from "./scenario.ts";

export const ONE_TURN = "an occurrence has one turn";
export const ONE_RUN = "a job has one run at a time";
export const EVERY_JOB_RUNS = "every job runs";
export const STAYS_APART = "a scheduled turn and a person's never join";
export const STOPS_NOBODY = "a scheduled turn stops nobody's";
export const NOT_DISPLACED = "no message displaces a scheduled turn";

const IS_SCHEDULED = "prompt ->> '$.trigger' NOT NULL";
const JOINED = `SELECT id FROM messages WHERE joined NOT NULL AND fate IN ('merged', 'steered')
  AND (${IS_SCHEDULED} OR joined IN (SELECT id FROM messages WHERE ${IS_SCHEDULED}))`;
/** Whoever interrupts is queued at that very moment. */
const INTERRUPTED_BY_NOBODY = `SELECT id FROM messages AS own
  WHERE instr(timeline ->> '$[#-1].reason', ?) AND NOT EXISTS (
    SELECT 1 FROM messages AS other, json_each(other.timeline) AS step
    WHERE other.session_key = own.session_key AND NOT ${IS_SCHEDULED}
      AND step.value ->> 'reason' LIKE '%in interrupt mode%' AND step.value ->> 'at' = own.timeline ->> '$[#-1].at')`;

/** The rules for jobs and heartbeats. */
export function createJobChecks(stores, expect) {
  /** By ID, the jobs that an operator has asked for. */
  const asked = new Map();
  const [occurrences, turns, open] = [new Set(), new Map(), new Map()];
  const counts = {};
  const fateOf = ({ store, id }) => store.messages.stateOf(id).fate;

  return {
    /** The turns of each kind. Without them, a gateway that started none would pass. */
    counts,
    asked,
    occurrenceCount: () => occurrences.size,

    started(store, { id, prompt }) {
      const { jobId, dueAt } = JSON.parse(prompt).trigger;
      const occurrence = `${jobId} at ${dueAt}`;
      expect(!occurrences.has(occurrence), ONE_TURN, occurrence);
      occurrences.add(occurrence);
      expect(!open.has(jobId) || isFinal(fateOf(open.get(jobId))), ONE_RUN, occurrence);
      const job = asked.get(jobId) ?? { kind: "heartbeat", chat: HEARTBEAT_CHAT, turns: 0 };
      const turn = { store, id, chat: job.chat };
      turns.set(`${store.agentId}/${id}`, turn);
      open.set(jobId, turn);
      job.turns++;
      counts[job.kind] = (counts[job.kind] ?? 0) + 1;
    },

    /** The scheduled turn that a transcript's entry begins, if it does. */
    turnOf(agentId, { said }) {
      const turn = said.map(({ messageId }) => turns.get(`${agentId}/${messageId}`)).find(Boolean);
      expect(!turn || said.length === 1, STAYS_APART, `${agentId}/${turn?.id}`);
      return turn;
    },

    caughtUp() {
      for (const [jobId, { store, id }] of open) {
        const { fate, reason } = store.messages.stateOf(id).timeline.at(-1);
        expect(fate !== "dropped" && !reason.startsWith(INTERRUPTED.reason), NOT_DISPLACED, `${jobId}: ${reason}`);
        expect(fate !== "merged" && fate !== "steered", STAYS_APART, `${jobId} was ${fate}`);
        if (isFinal(fate)) open.delete(jobId);
      }
    },

    atRest() {
      for (const [id, { isStored, turns }] of asked) expect(!isStored || turns > 0, EVERY_JOB_RUNS, id);
      for (const { agentId, db, jobs } of turns.size > 0 ? stores : []) {
        for (const { id } of db.all(JOINED)) expect(false, STAYS_APART, `${agentId}/${id}`);
        for (const { id } of db.all(INTERRUPTED_BY_NOBODY, INTERRUPTED.reason))
          expect(false, STOPS_NOBODY, `${agentId}/${id}`);
        for (const { id, nextAt, running } of jobs.list())
          expect(nextAt === null && !running, EVERY_JOB_RUNS, `${id} is stuck`);
      }
    },
  };
}
