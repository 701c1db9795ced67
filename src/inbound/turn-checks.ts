import { setMaxListeners } from "node:events";
import { type ContextMessage, type Incoming, sourceKey } from "../../machines/message.ts";
import type { AgentStore } from "../../storage/agent/store.ts";
import { spokenIn } from "../agent/framing/wording.ts";
import type { TurnFacts } from "../agent/hooks/contract.ts";
import { factsOf } from "../agent/hooks/facts.ts";
import type { SessionPorts } from "../agent/ports.ts";
import { isWaiting } from "../agent/revisions.ts";
import type { Setups } from "../agent/setups.ts";
import { Turn } from "../agent/turn.ts";
import type { Writer } from "../decisions/decision.ts";
import type { Refused, Scope } from "../decisions/scope.ts";
import type { Stores } from "../decisions/stores.ts";

type Words = Pick<ContextMessage, "text" | "attachments"> & Partial<Pick<ContextMessage, "sender">>;

interface Checked {
  id: number;
  refused?: Refused;
  /** What came with it and was refused: the message that it replies to, and some of `recent`, by position. */
  leftOut?: { quote: boolean; recent: number[] };
}

const nameOf = (key: string, id: number): string => `${id} ${key}`;

function quoteOf({ ReplyToBody = "", ReplyToSender: sender, ReplyToAttachments: attachments }: Incoming): Words {
  return { text: ReplyToBody, sender, attachments };
}

/** A message that the gateway has stored is not shown from here, unless it brings files. */
function mayBeShown({ messages }: AgentStore, message: Incoming, { id, attachments }: ContextMessage): boolean {
  return id === undefined || Boolean(attachments?.length) || !messages.original(sourceKey(message), id, 0);
}

/** Asks the `beforeTurn` hooks about the messages that sessions hold back for it. */
export class TurnChecks {
  readonly #open = new Map<string, AbortController>();

  constructor(private readonly ports: { stores: Stores; setups: Setups; writer: Writer<SessionPorts> }) {}

  begin(key: string, id: number): void {
    const { stores, setups, writer } = this.ports;
    const store = stores.ofSession(key);
    const turn = Turn.ofStored(setups, store, store.messages.contentOf(id));
    const recent = (turn.message.recent ?? []).map((earlier) => mayBeShown(store, turn.message, earlier) && earlier);
    const controller = new AbortController();
    // A session that was rebuilt asks again, and its message may have changed.
    this.end(key, id);
    this.#open.set(nameOf(key, id), controller);
    void this.#check(turn, recent, controller.signal).then((checked) => {
      if (controller.signal.aborted) return;
      this.#open.delete(nameOf(key, id));
      writer.submit(key, recordCheck, checked);
    });
  }

  /** Calls off the check of a message, if it has one. */
  end(key: string, id: number): void {
    this.#open.get(nameOf(key, id))?.abort();
    this.#open.delete(nameOf(key, id));
  }

  /** Their sessions ask again at the next start. */
  close(): void {
    for (const controller of this.#open.values()) controller.abort();
    this.#open.clear();
  }

  async #check(turn: Turn, recent: (Words | false)[], signal: AbortSignal): Promise<Checked> {
    const { id, message, prompt } = turn;
    const ask = (kind: TurnFacts["kind"], words: Words): Promise<Refused | undefined> => {
      const { sender, attachments = [] } = words;
      const text = [words.text, ...spokenIn(attachments)].filter(Boolean).join("\n");
      const files = attachments.map(({ kind: of, mimeType, fileName, bytes }) => ({
        kind: of,
        mimeType,
        fileName,
        bytes,
      }));
      const isEdit = kind !== "quote" && message.about?.type === "edit";
      return turn.setup.hooks.ask("beforeTurn", { ...factsOf(turn), sender, kind, isEdit, text, files }, signal);
    };
    const isRequest = prompt.kind === "request" || prompt.kind === "compact";
    const refused = await ask(isRequest ? "request" : "chatter", { ...message, text: prompt.text });
    if (refused) return { id, refused };

    const isRefused = async (words: Words | false): Promise<boolean> => {
      if (!words || words.sender?.isSelf || (words.text === "" && !words.attachments?.length)) return false;
      return (await ask("quote", words)) !== undefined;
    };
    setMaxListeners(0, signal);
    const [quote = false, ...others] = await Promise.all([quoteOf(message), ...recent].map(isRefused));
    return { id, leftOut: { quote, recent: others.flatMap((isOut, index) => (isOut ? index : [])) } };
  }
}

export function recordCheck(scope: Scope, { id, refused, leftOut }: Checked): void {
  const stored = isWaiting(scope.messageState(id)) && scope.contentOf(id);
  if (!stored || !stored.prompt) return;
  if (leftOut) {
    const message: Incoming = {
      ...stored.message,
      ...(leftOut.quote && { ReplyToBody: undefined, ReplyToAttachments: undefined }),
      recent: stored.message.recent?.filter((_, index) => !leftOut.recent.includes(index)),
    };
    scope.reviseMessage(stored, { message, prompt: { ...stored.prompt, isChecked: true } });
  }
  scope.send({ type: "checked", messageId: id, ...(refused && { isRefused: true }) }, { refused });
}
