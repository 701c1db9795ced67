import { setTimeout as sleep } from "node:timers/promises";
import { quoted } from "../cluster/restate.ts";
import { type Admin, quotedList, removeAll } from "./admin.ts";
import { type HistoryTaken, type Notes, readNotes, saveNotes } from "./notes.ts";

const OBJECTS = ["Session", "Run", "Reader", "Hub"];
/** A gateway reads the hub's log anew every five seconds at the latest. */
const SECONDS_OF_SILENCE = 7;
const JOURNALS_AT_ONCE = 200;

/**
 * Watches for a new call from a gateway, so it takes seven seconds to say no. An invocation's status would not tell:
 * one is `running` also while Restate tries an address that does not answer.
 */
export async function oldGatewaysRun(admin: Admin, name: string): Promise<boolean> {
  const sql = `SELECT max(created_at) AS at FROM sys_invocation_status
               WHERE invoked_by = 'ingress' AND (target_service_name = ${quoted(`${name}Session`)}
                 OR target_service_name = ${quoted(`${name}Hub`)} AND target_handler_name = 'read')`;
  const lastCall = async (): Promise<number | undefined> => {
    const [last] = await admin.query<{ at?: string | null }>(sql);
    return last?.at ? Date.parse(last.at) : undefined;
  };
  const before = await lastCall();
  // Restate keeps a finished call for an hour, so a gateway that runs always has one here.
  if (before === undefined) return false;
  for (let second = 0; second < SECONDS_OF_SILENCE; second++) {
    await sleep(1000);
    if (((await lastCall()) ?? 0) > before) return true;
  }
  return false;
}

async function unfinished(admin: Admin, condition: string): Promise<string[]> {
  const sql = `SELECT id FROM sys_invocation_status WHERE status <> 'completed' AND ${condition}`;
  return (await admin.query<{ id: string }>(sql)).map(({ id }) => id);
}

function takenIn(journalEntry: string): HistoryTaken[] {
  const { Command } = JSON.parse(journalEntry) as { Command: { Input: { payload: number[] } } };
  const { jobs } = JSON.parse(Buffer.from(Command.Input.payload).toString()) as {
    jobs: { name: string; input: HistoryTaken }[];
  };
  return jobs.filter(({ name }) => name === "forgetHistory").map(({ input }) => input);
}

/**
 * Adds the jobs that one session has queued for another to the folder's notes, and returns those. Nothing else that is
 * queued has to be kept: a gateway's own job was never acknowledged, and timers and runs follow from the rows.
 */
export async function noteQueuedJobs(admin: Admin, name: string, folder: string): Promise<Notes> {
  const notes = readNotes(folder);
  const ids = await unfinished(
    admin,
    `target_service_name = ${quoted(`${name}Session`)} AND target_handler_name = 'apply' AND invoked_by = 'service'`,
  );
  for (let done = 0; done < ids.length; done += JOURNALS_AT_ONCE) {
    const inputs = await admin.query<{ entry_json: string }>(
      `SELECT entry_json FROM sys_journal WHERE id IN ${quotedList(ids.slice(done, done + JOURNALS_AT_ONCE))} AND index = 0`,
    );
    notes.taken.push(...inputs.flatMap(({ entry_json: entry }) => takenIn(entry)));
  }
  notes.taken = [...new Map(notes.taken.map((taken) => [JSON.stringify(taken), taken])).values()];
  saveNotes(folder, notes);
  return notes;
}

/** Kills every unfinished invocation of the old objects. What `copyOut` needs of them is first noted in its `folder`. */
export async function stopOldWork(admin: Admin, name: string, folder: string): Promise<void> {
  await noteQueuedJobs(admin, name, folder);
  await removeAll(
    "unfinished invocations of format 1",
    () => unfinished(admin, `target_service_name IN ${quotedList(OBJECTS.map((object) => name + object))}`),
    (id) => admin.request("PATCH", `invocations/${id}/kill`),
  );
}
