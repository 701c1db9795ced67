import { isSameChat } from "../../machines/message.ts";
import type { Chat, TakeoverTask } from "../../storage/agent/tasks.ts";
import type { Released, TakeoverView } from "../../visualizations/console/task-protocol.ts";
import { postedLine } from "../agent/chat-lines.ts";
import { checkOperatorSend } from "../agent/hooks/operator-send.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { wasPosted } from "../agent/posts.ts";
import { withdrawReviews } from "../agent/tasks/reviews.ts";
import { showOverheard } from "../agent/tasks/takeovers.ts";
import { chatOfMessage, newTaskCode, openTask, saveTask } from "../agent/tasks/tasks.ts";
import { agentOfScope } from "../decisions/scope-keys.ts";
import type { Scope, ScopeReader } from "../decisions/scope.ts";
import { appendEntry, touchSession } from "../decisions/session.ts";
import { UserError } from "../errors.ts";
import { post } from "../outbound/outbox.ts";
import { chunksOfText } from "../outbound/reply-chunks.ts";
import { WEBCHAT } from "../routing/subject.ts";
import { lapseMsOf } from "../rules/people.ts";
import { forward, type Posting, postingOf, resultOf, type SendPorts, type SendResult } from "./send.ts";
import { locateSession, NoSuchSessionError } from "./sessions.ts";
import { chatName, takeoverView } from "./tasks.ts";

/** How many of a session's newest messages its chats are looked for in. */
const LOOK_BACK = 1000;
const RECENT = 100;
const MOST_NAMED = 10;

export interface ChatRequest {
  key: string;
  /** `<channel>:<id>`, for a session that several chats share. A takeover's ID names its chat too. */
  chat?: string;
  by: string;
}

const fullName = ({ address, peer }: Chat): string => `${address.channel}/${address.accountId}:${peer.id}`;

function isNamed(chat: Chat, typed: string): boolean {
  return [chatName(chat), fullName(chat), chat.peer.id, chat.key].includes(typed.trim());
}

const listed = (chats: Chat[], nameOf = chatName): string =>
  [...new Set(chats.map(nameOf))].slice(0, MOST_NAMED).join(", ");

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
  const named = all.filter(({ chat }) => typed === undefined || isNamed(chat, typed));
  const [found] = named;
  if (typed !== undefined && named.some(({ chat }) => chat.key !== found?.chat.key))
    throw new UserError(
      `"${typed}" could be any of these chats: ${listed(
        named.map(({ chat }) => chat),
        fullName,
      )}.`,
    );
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
  const renewed = { ...task, ...changes, takenBy: by, lapseMs: changes.lapseMs ?? task.lapseMs, renewedAt: scope.now };
  saveTask(scope, renewed);
  scope.send({ type: "takeover.renewed", chat: task.chat.key, ...changes });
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
  const meant = taken.find((one) => (typed === undefined ? one.takenBy === undefined : one.code === typed));
  const { chat, messageId } = meant ?? chosenChat(scope, typed);
  const existing = taken.find((one) => one.chat.key === chat.key);
  if (existing) return renew(scope, existing, by, { lapseMs });
  const code = newTaskCode();
  const signal = { chat: chat.key, task: code, messageId, lapseMs: lapseMs ?? lapseMsOf(setups.current.config) };
  scope.send({ type: "takeover", ...signal }, { answer: { by } });
  const task = openTask(scope, "takeover", code);
  if (!task) throw new Error(`${scope.key} did not take the takeover`);
  return task;
}

type ReplyRequest = ChatRequest & { text: string; idempotencyKey?: string };

/** A reply goes to the thread in which its chat last wrote. This changes nothing. */
export function placeOfReply(scope: Scope, request: ChatRequest): WrittenChat & { task: TakeoverTask } {
  const task = chosenTakeover(scope, request);
  const latest = chatsOf(scope.stored, scope.key, RECENT).find(({ chat }) => chat.key === task.chat.key);
  return { task, chat: (latest ?? task).chat, messageId: (latest ?? task).messageId };
}

export function replyInChat(scope: Scope, request: ReplyRequest, ports: SessionPorts): Posting {
  const { text, by, idempotencyKey: sendKey } = request;
  const { task, chat, messageId } = placeOfReply(scope, request);
  const { address, peer } = chat;
  const reply = forward(address, chunksOfText(ports.setups.current, address, text));
  if (wasPosted(scope, sendKey)) return postingOf(reply, []);
  withdrawReviews(scope, (held) => isSameChat(held.address, address));
  showOverheard(scope, ports, scope.contentOf(messageId).source);
  appendEntry(scope, null, postedLine(peer, { channel: address.channel, sender: by, text, sendKey }));
  touchSession(scope, {});
  renew(scope, task, by, { hasReplied: true });
  return postingOf(reply, post(scope, reply));
}

export function release(scope: Scope, request: ChatRequest): { task: TakeoverTask; isOwed: boolean } {
  const task = chosenTakeover(scope, request);
  const isOwed = scope.host.router
    .snapshotOf(scope)
    .context.takeovers?.some((one) => one.task === task.code && one.isOwed);
  scope.send({ type: "release", chat: task.chat.key }, { answer: { by: request.by } });
  const outcome = scope.task(task.code)?.outcome;
  if (!outcome) throw new UserError(`The chat is still taken over: ${scope.key} crashed on the release. See the log.`);
  return { task: { ...task, outcome }, isOwed: isOwed === true };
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
  let { chat } = request;
  if (ports.hooks.has("beforeSend")) {
    const place = await ports.writer.request(key, placeOfReply, request);
    const send = { agentId: agentOfScope(key), sessionKey: key, destination: place.chat.address, text: request.text };
    await checkOperatorSend(ports.hooks, send);
    // Another chat may have been taken over meanwhile.
    chat = place.task.code;
  }
  return resultOf(ports, key, await ports.writer.request(key, replyInChat, { ...request, chat }));
}

export async function releaseByKey(ports: SendPorts, request: ChatRequest): Promise<Released> {
  const { task, isOwed } = await ports.writer.request(keyOf(ports, request), release, request);
  return {
    ...takeoverView(task),
    ...(isOwed && { warning: "Their last message got no reply, and the model will not answer it." }),
  };
}
