import type { Address } from "../../machines/message.ts";
import type { Chat, TakeoverTask } from "../../storage/agent/tasks.ts";
import type { TakeoverView } from "../../visualizations/console/task-protocol.ts";
import { postedLine } from "../agent/chat-lines.ts";
import { wasPosted } from "../agent/chats.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { chatOfMessage, newTaskCode, openTask, saveTask } from "../agent/tasks/tasks.ts";
import type { Scope, ScopeReader } from "../decisions/scope.ts";
import { appendEntry, touchSession } from "../decisions/session.ts";
import { UserError } from "../errors.ts";
import { post } from "../outbound/outbox.ts";
import { chunksOfText } from "../outbound/reply-chunks.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { lapseMsOf } from "../rules/people.ts";
import { resultOf, type SendPorts, type SendResult } from "./send.ts";
import { locateSession, NoSuchSessionError } from "./sessions.ts";
import { chatName, takeoverView } from "./tasks.ts";

/** How many of a session's newest messages its chats are looked for in. */
const LOOK_BACK = 1000;
const MOST_NAMED = 10;

export interface ChatRequest {
  key: string;
  /** `<channel>:<id>`, for a session that several chats share. A takeover's ID names its chat too. */
  chat?: string;
  by: string;
}

function isNamed(chat: Chat, typed: string): boolean {
  return [chatName(chat), chat.peer.id, chat.source].includes(typed.trim());
}

const listed = (chats: Chat[]): string => [...new Set(chats.map(chatName))].slice(0, MOST_NAMED).join(", ");

function takeoversIn(scope: Scope): TakeoverTask[] {
  if (!scope.session()) throw new NoSuchSessionError(scope.key);
  const { takeovers = [] } = scope.host.router.snapshotOf(scope).context;
  return takeovers.flatMap(({ task }) => openTask(scope, "takeover", task) ?? []);
}

/** With several to choose from, a guess could send one customer's answer to another. */
function chosenTakeover(scope: Scope, { chat }: ChatRequest): TakeoverTask {
  const all = takeoversIn(scope);
  const [task, another] = all.filter((one) => chat === undefined || one.code === chat || isNamed(one.chat, chat));
  if (task && !another) return task;
  if (another) {
    const choices = all.slice(0, MOST_NAMED).map((one) => `${chatName(one.chat)} (${one.code})`);
    throw new UserError(`Several chats of ${scope.key} are taken over. Name one with --chat: ${choices.join(", ")}.`);
  }
  const which = chat === undefined ? "No chat" : `No chat "${chat}"`;
  throw new UserError(
    `${which} of ${scope.key} is taken over. It may have lapsed. \`chartroom sessions takeover\` takes one.`,
  );
}

type WrittenChat = { chat: Chat; messageId: number };

/** One for each of a session's newest messages, the newest first, and the operator's own chat last. */
export function chatsOf(
  { messages }: Pick<ScopeReader, "messages">,
  sessionKey: string,
  lookBack: number,
): WrittenChat[] {
  const isOwn = ({ chat }: WrittenChat): number => Number(chat.address.channel === WEBCHAT);
  return messages
    .newest({ sessionKey }, lookBack)
    .filter(({ prompt }) => prompt && !prompt.origin)
    .map((stored) => ({ chat: chatOfMessage(stored), messageId: stored.id }))
    .sort((a, b) => isOwn(a) - isOwn(b));
}

function chosenChat(scope: Scope, typed: string | undefined): WrittenChat {
  const all = chatsOf(scope.stored, scope.key, LOOK_BACK);
  const found = all.find(({ chat }) => typed === undefined || isNamed(chat, typed));
  if (found) return found;
  if (all.length === 0) throw new UserError(`Nobody has written to ${scope.key}, so it has no chat to take over.`);
  throw new UserError(`${scope.key} has no chat "${typed}". Its latest are: ${listed(all.map(({ chat }) => chat))}.`);
}

/** Whoever acts on a takeover has it from then on, and its time starts again. */
function renew(
  scope: Scope,
  task: TakeoverTask,
  by: string,
  changes: { lapseMs?: number; hasReplied?: true },
): TakeoverTask {
  const renewed = { ...task, takenBy: by, lapseMs: changes.lapseMs ?? task.lapseMs, renewedAt: scope.now };
  saveTask(scope, renewed);
  scope.send({ type: "takeover.renewed", chat: task.chat.source, ...changes });
  return renewed;
}

/** With no chat named, it is the one that the model has handed off, or else the one that wrote last. */
export function takeOver(
  scope: Scope,
  request: ChatRequest & { lapseMs?: number },
  { setups }: SessionPorts,
): TakeoverTask {
  const { chat: typed, by, lapseMs } = request;
  const taken = takeoversIn(scope);
  const meant = taken.find((one) =>
    typed === undefined ? one.takenBy === undefined : one.code === typed || isNamed(one.chat, typed),
  );
  const { chat, messageId } = meant ?? chosenChat(scope, typed);
  const existing = taken.find((one) => one.chat.source === chat.source);
  if (existing) return renew(scope, existing, by, { lapseMs });
  const code = newTaskCode();
  const signal = { chat: chat.source, task: code, messageId, lapseMs: lapseMs ?? lapseMsOf(setups.current.config) };
  scope.send({ type: "takeover", ...signal }, { answer: { by } });
  const task = openTask(scope, "takeover", code);
  if (!task) throw new Error(`${scope.key} did not take the takeover`);
  return task;
}

type ReplyRequest = ChatRequest & { text: string; idempotencyKey?: string };

export function replyInChat(
  scope: Scope,
  request: ReplyRequest,
  { setups }: SessionPorts,
): { address: Address; ids: number[] } {
  const { text, by, idempotencyKey: sendKey } = request;
  const task = chosenTakeover(scope, request);
  const { address, peer } = task.chat;
  if (wasPosted(scope, sendKey)) return { address, ids: [] };
  const chunks = chunksOfText(setups.current, address, text);
  appendEntry(scope, null, postedLine(peer, { channel: address.channel, sender: by, text, sendKey }));
  touchSession(scope, {});
  renew(scope, task, by, { hasReplied: true });
  return { address, ids: post(scope, { kind: "forward", address, turn: null, callKey: null, chunks }) };
}

export function release(scope: Scope, request: ChatRequest): TakeoverTask {
  const task = chosenTakeover(scope, request);
  scope.send({ type: "release", chat: task.chat.source }, { answer: { by: request.by } });
  return { ...task, outcome: scope.task(task.code)?.outcome };
}

const keyOf = ({ stores }: SendPorts, { key }: ChatRequest): string => locateSession(stores.stateDir, key).key;

export async function takeOverByKey(
  ports: SendPorts,
  request: ChatRequest & { lapseSeconds?: number },
): Promise<TakeoverView> {
  const { lapseSeconds, ...chat } = request;
  const lapseMs = lapseSeconds === undefined ? undefined : lapseSeconds * 1000;
  return takeoverView(await ports.writer.request(keyOf(ports, request), takeOver, { ...chat, lapseMs }));
}

export async function replyByKey(ports: SendPorts, request: ReplyRequest): Promise<SendResult> {
  const key = keyOf(ports, request);
  const { address, ids } = await ports.writer.request(key, replyInChat, request);
  return resultOf(
    ports,
    key,
    address,
    ids,
    chunksOfText({ config: ports.config(), channels: ports.channels }, address, request.text),
  );
}

export async function releaseByKey(ports: SendPorts, request: ChatRequest): Promise<TakeoverView> {
  return takeoverView(await ports.writer.request(keyOf(ports, request), release, request));
}
