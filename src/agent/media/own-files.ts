import { existsSync } from "node:fs";
import { join, relative, resolve, sep } from "node:path";
import { chatKey } from "../../../machines/message.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { mainSessionKey } from "../../routing/session-key.ts";
import type { Step } from "../steps/step.ts";
import { filesIn, filesSavedFor, folderOf, isFlat, nameForModel } from "./inbox.ts";

// The received files that a turn may read and send: its session's, and for a guest only those of their own chat.

type Reader = Pick<Step, "turn" | "store">;

/** Other people's direct chats may share a guest's session. */
export function ownEntries({ turn, store }: Reader, entries: readonly StoredEntry[]): readonly StoredEntry[] {
  if (!turn.isGuest) return entries;
  const chat = chatKey(turn.message);
  // A session with a chat of its own keeps its files after their messages have been pruned.
  const isShared = turn.key === mainSessionKey(turn.config, turn.agentId);
  return entries.filter(({ turn: lead }) => {
    const message = lead === null ? undefined : store.messages.find(lead)?.message;
    return message ? chatKey(message) === chat : !isShared;
  });
}

const ownFolder = ({ turn }: Reader): string => folderOf(turn.key, turn.isGuest ? chatKey(turn.message) : undefined);

function flatFiles(reader: Reader, entries: readonly StoredEntry[]): string[] {
  const namesIn = ({ entry }: StoredEntry): string[] => filesSavedFor(entry).filter(isFlat);
  return ownEntries(
    reader,
    entries.filter((stored) => namesIn(stored).length > 0),
  ).flatMap(namesIn);
}

const wholeTranscript = ({ turn, store }: Reader): StoredEntry[] => store.transcript.from(turn.key, 0);

/** The inbox that has the path. */
function inboxWith({ turn: { inboxes } }: Reader, path: string): string | undefined {
  return [inboxes.private, inboxes.inWorkspace].find((inbox) => existsSync(join(inbox, path)));
}

export function hasOwnFiles(reader: Reader, window: readonly StoredEntry[]): boolean {
  return [ownFolder(reader), ...flatFiles(reader, window)].some((path) => inboxWith(reader, path) !== undefined);
}

/** As the model knows them. */
export async function listOwnFiles(reader: Reader): Promise<string[]> {
  const { inboxes } = reader.turn;
  const inFolders = [inboxes.private, inboxes.inWorkspace].map((inbox) => filesIn(inbox, ownFolder(reader)));
  const flat = flatFiles(reader, wholeTranscript(reader)).filter((path) => inboxWith(reader, path) !== undefined);
  return [...flat, ...(await Promise.all(inFolders)).flat()].map(nameForModel);
}

/** Where the file is that the model knows by `name`, and the folder that no link may lead out of. */
export function findOwnFile(reader: Reader, name: string): { file: string; folder: string } | undefined {
  const { workspace, inboxes } = reader.turn;
  const path = relative(inboxes.inWorkspace, resolve(workspace, name)).replaceAll(sep, "/");
  const inbox = inboxWith(reader, path);
  if (inbox === undefined) return undefined;
  const file = join(inbox, path);
  if (isFlat(path))
    return flatFiles(reader, wholeTranscript(reader)).includes(path) ? { file, folder: inbox } : undefined;
  return path.startsWith(`${ownFolder(reader)}/`) ? { file, folder: join(inbox, ownFolder(reader)) } : undefined;
}
