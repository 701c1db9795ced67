import { readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { agentText, type Incoming, spokenText } from "../../../machines/message.ts";
import type { EntryPart, TranscriptEntry } from "../../../machines/transcript.ts";
import type { Job } from "../../../storage/agent/jobs.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { filesIn, filesSavedFor, folderOf, inboxesOf } from "../../agent/media/inbox.ts";
import { textIn } from "../../agent/prompt/messages.ts";
import { agentOfScope, ownerOfScope } from "../../decisions/scope-keys.ts";
import type { SendPorts } from "../send.ts";
import { fileOfPart, ownFiles, partsOf } from "./contents.ts";
import { withoutReactedText } from "./frames.ts";
import { pairingRowsOf } from "./record.ts";
import type { Share } from "./share.ts";
import { firstTraces, type Who } from "./subject.ts";
import { sharesOf, survey } from "./survey.ts";
import { randomStart } from "./uploads.ts";

/** One thing that is stored of a person. `session` is `null` for a send that belongs to none. */
export type Exported = { session: string | null; at: number } & (
  | { message: Pick<Incoming, "id" | "peer" | "threadId" | "sender"> & { text: string; files: object[]; fate: string } }
  /** What only the transcript still has of their messages. */
  | { said: string }
  | { reply: string }
  /** In a session that is theirs alone: tool calls and results, summaries and the gateway's notes. */
  | { entry: object }
  | { sent: { text: string; status: string } }
  | { task: { kind: string; status?: string } }
  /** A reminder of theirs, or an operator's job that delivers to their direct chat. */
  | { job: Pick<Job, "id" | "kind" | "name" | "schedule" | "nextAt"> & { text: string } }
  | { file: ExportedFile }
);

export interface ExportedFile {
  name?: string;
  mimeType?: string;
  /** Base64. */
  data: string;
}

export interface PersonExport {
  person: { channel: string; ids: string[]; names: string[]; pairing: { accountId: string; isApproved: boolean }[] };
  items: Exported[];
}

type Ports = Pick<SendPorts, "stores" | "channels" | "config">;

const DOCUMENT = /^Attached file (.*?)(?:, read as .*)? \(untrusted content\):\n/;

/** Without what it quotes, which is somebody else's. */
function ownPart(message: Incoming): Omit<Extract<Exported, { message: object }>["message"], "fate"> {
  const { id, peer, threadId, sender, attachments = [] } = message;
  const files = attachments.map((file) => ({ kind: file.kind, name: file.fileName, transcript: spokenText(file) }));
  return { id, peer, threadId, sender, text: withoutReactedText(agentText(message)), files };
}

/** A text file is stored only as the quoted lines that the model was shown. */
function storedFile(part: EntryPart): ExportedFile[] {
  const [heading, name] = (part.type === "text" && !("pdf" in part) && DOCUMENT.exec(part.text)) || [];
  if (part.type !== "text" || heading === undefined)
    return fileOfPart(part).map(({ mimeType, data }) => ({ mimeType, data }));
  const text = part.text.slice(heading.length).replace(/^> /gm, "");
  return [{ name, mimeType: "text/plain", data: Buffer.from(text).toString("base64") }];
}

async function savedFiles(
  { stores, config }: Ports,
  key: string,
  paths: (inbox: string) => Promise<string[]> | string[],
): Promise<(ExportedFile & { at: number })[]> {
  const inboxes = inboxesOf(config(), stores.stateDir, agentOfScope(key));
  const files = [];
  for (const inbox of [inboxes.inWorkspace, inboxes.private]) {
    for (const path of await paths(inbox)) {
      const stats = await stat(join(inbox, path)).catch(() => undefined);
      if (!stats?.isFile()) continue;
      const name = path.slice(randomStart(path).length + 1) || basename(path);
      files.push({ at: Math.round(stats.mtimeMs), name, data: await readFile(join(inbox, path), "base64") });
    }
  }
  return files;
}

async function filesOf(ports: Ports, share: Share): Promise<Exported[]> {
  const session = share.key;
  const received = share.rows.entries.flatMap(({ at, entry }) =>
    entry.role === "user" ? { at, entry: { ...entry, content: ownFiles(share, entry) } } : [],
  );
  const named = received.flatMap(({ entry }) => filesSavedFor(entry));
  const saved = await savedFiles(ports, session, async (inbox) => [
    ...new Set([...named, ...(share.isWhole ? await filesIn(inbox, folderOf(session)) : [])]),
  ]);
  const stored = received.flatMap(({ at, entry }) =>
    entry.content.flatMap(storedFile).map((file) => ({ at, ...file })),
  );
  const sent = share.sends.flatMap(({ createdAt: at, address, chunk: { media } }) =>
    media && share.person.isAt(address) ? { at, name: media.fileName, mimeType: media.mimeType, data: media.data } : [],
  );
  // A PDF is both saved and stored, and only the saved one has its name.
  const files = new Map([...stored, ...sent, ...saved].map((file) => [file.data, file]));
  return [...files.values()].map(({ at, ...file }) => ({ session, at, file }));
}

function withoutFiles(entry: TranscriptEntry): object {
  return entry.role === "toolResult" ? { role: entry.role, tool: entry.toolName, text: textIn(entry.content) } : entry;
}

/** A text's first line, without the tags that history gives its files. */
const startOf = (text: string): string => text.replace(/^(?:<\w+> ?)+|\n.*/gs, "");

/** `known` has the start of each of their messages that is still stored. */
function itemsOfEntry(
  share: Share,
  isTheirs: boolean,
  known: ReadonlySet<string>,
  { id, turn, entry }: StoredEntry,
): ({ said: string } | { reply: string } | { entry: object })[] {
  const isPruned = ({ messageId }: { messageId?: number }): boolean => !share.message(messageId ?? 0);
  if (entry.role === "user") {
    const own = entry.said.filter((said) => isPruned(said) && (share.isWhole || share.hasSaid(said)));
    // A room's history is in the turn of whoever addressed the bot next.
    const lines = share.isWhole ? [] : partsOf(share, id, entry).theirBlocks.filter(({ kind }) => kind === "message");
    const texts = lines.map(({ text }) => text.slice(text.indexOf(": ") + 2));
    const isKnown = (text: string): boolean =>
      known.has(startOf(text)) || entry.said.some((said) => said.text !== "" && text.includes(startOf(said.text)));
    return [...texts.filter((text) => !isKnown(text)).map(withoutReactedText), ...own.map(({ text }) => text)].map(
      (said) => ({ said }),
    );
  }
  if (!isTheirs) return [];
  if (entry.role === "marker" && entry.line?.messageId) return isPruned(entry.line) ? [{ said: entry.line.text }] : [];
  if (entry.role === "assistant" && entry.content.every(({ type }) => type !== "toolCall") && !entry.unsent)
    return share.isWhole || turn !== null ? [{ reply: textIn(entry.content) }] : [];
  return share.isWhole ? [{ entry: withoutFiles(entry) }] : [];
}

async function itemsOf(ports: Ports, share: Share): Promise<Exported[]> {
  const session = ownerOfScope(share.key);
  const theirs = new Set(share.entries);
  const known = new Set(share.messages.map(({ message }) => startOf(agentText(message))));
  const items: Exported[] = [
    ...share.messages.map(({ receivedAt: at, message, fate }) => ({
      session,
      at,
      message: { ...ownPart(message), fate },
    })),
    ...share.rows.entries.flatMap((stored) =>
      itemsOfEntry(share, theirs.has(stored), known, stored).map((item) => ({ session, at: stored.at, ...item })),
    ),
    // A reply is in the transcript already.
    ...share.sends
      .filter(
        ({ kind, address, chunk }) =>
          kind !== "final" && kind !== "block" && share.person.isAt(address) && !chunk.media,
      )
      .map(({ createdAt: at, chunk, status }) => ({ session, at, sent: { text: chunk.content.text, status } })),
    ...share.tasks.map(({ createdAt: at, kind, outcome }) => ({
      session,
      at,
      task: { kind, status: outcome?.status },
    })),
    ...share.jobs.map(({ createdAt: at, id, kind, name, message: text, schedule, nextAt }) => ({
      session,
      at,
      job: { id, kind, name, text, schedule, nextAt },
    })),
    ...(await filesOf(ports, share)).map((item) => ({ ...item, session })),
  ];
  return items.sort((a, b) => a.at - b.at);
}

/** All that is stored of a person, without what anybody else wrote in a session that they share. */
export async function exportPerson(ports: Ports, who: Who): Promise<PersonExport> {
  const { scopes, traces } = await survey(ports.stores, firstTraces(ports, who));
  const items = [];
  for await (const share of sharesOf(ports.stores, scopes, traces)) items.push(await itemsOf(ports, share));
  const pairing = pairingRowsOf(ports.stores.shared.pairing, traces).map((row) => ({
    accountId: row.accountId,
    isApproved: "approvedAt" in row,
  }));
  const { channel, ids, names } = traces;
  return { person: { channel, ids, names, pairing }, items: items.flat() };
}
