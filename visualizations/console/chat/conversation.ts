import { createAtom } from "@xstate/store";
import { ChatClient } from "../../chat/client.ts";
import { type ChatEntry, type ChatStatus, type EventFrame, isRunning } from "../../chat/protocol.ts";
import { onLogOut, openSocket } from "../secret.ts";
import { draftOf, saveDraft } from "./drafts.ts";

/** How many entries are kept while a conversation grows. Earlier ones can be fetched again. */
const MOST_KEPT = 500;

export interface ConversationState extends ChatStatus {
  isAttached: boolean;
  entries: ChatEntry[];
  hasEarlier: boolean;
  /** What the model is writing. Deltas are not stored, so one that was joined midway has no beginning. */
  draft?: { step: number; text: string; thinking: string };
  joinedMidway: boolean;
  /** The provider's words for the run's last failure. Like deltas, they are not stored. */
  failureDetail?: string;
  /** Not on the gateway's disk yet. */
  sending: { key: string; text: string }[];
  /** What is in the message box. */
  typed: string;
  problem?: string;
}

/** `randomUUID` is missing from pages served over plain HTTP on a LAN. */
export const newKey = (): string => crypto.getRandomValues(new BigUint64Array(2)).join("-");

const NO_ANSWER_UNDERWAY = { draft: undefined, joinedMidway: false, failureDetail: undefined };

function changesFor(now: ConversationState, { event, payload }: EventFrame): Partial<ConversationState> {
  switch (event) {
    case "chat.entry": {
      const isFull = now.entries.length >= MOST_KEPT;
      return {
        entries: [...now.entries.slice(isFull ? 1 : 0), payload.entry],
        hasEarlier: now.hasEarlier || isFull,
        ...(payload.entry.role === "assistant" && !payload.entry.posted && NO_ANSWER_UNDERWAY),
      };
    }
    case "chat.revised":
      return { entries: now.entries.map((entry) => (entry.id === payload.entry.id ? payload.entry : entry)) };
    case "chat.delta": {
      const { step, text, thinking, retracts } = payload;
      const before = now.draft?.step === step ? now.draft : { text: now.joinedMidway ? "… " : "", thinking: "" };
      const draft = { step, text: retracts ? text : before.text + text, thinking: before.thinking + thinking };
      return { draft, joinedMidway: false };
    }
    case "chat.state":
      return {
        state: payload.state,
        waiting: payload.waiting,
        // The next try starts its answer afresh.
        ...(payload.state === "suspended" && { draft: undefined, joinedMidway: false }),
        ...(!isRunning(payload) && NO_ANSWER_UNDERWAY),
      };
    case "chat.pressed":
      return {
        entries: now.entries.map((entry) =>
          entry.id === payload.entryId && entry.role === "tool" && entry.buttons
            ? { ...entry, buttons: { ...entry.buttons, pressed: payload.index } }
            : entry,
        ),
      };
    case "chat.modelFailure":
      return { ...NO_ANSWER_UNDERWAY, failureDetail: payload.detail };
    default:
      return {};
  }
}

/** One session's chat. It outlives its pane for as long as it has something to send. */
export class Conversation {
  static readonly #all = new Map<string, Conversation>();

  readonly state = createAtom<ConversationState>({
    isAttached: false,
    state: "idle",
    waiting: [],
    entries: [],
    hasEarlier: false,
    joinedMidway: false,
    sending: [],
    typed: "",
  });
  readonly #client: ChatClient;
  #isShown = true;
  /** How many presses are not on the gateway's disk yet. */
  #pressing = 0;

  static show(sessionKey: string): Conversation {
    const conversation = this.#all.get(sessionKey) ?? new Conversation(sessionKey);
    this.#all.set(sessionKey, conversation);
    conversation.#isShown = true;
    return conversation;
  }

  static get hasUnsent(): boolean {
    return [...this.#all.values()].some((conversation) => conversation.#hasUnsent);
  }

  static {
    addEventListener("beforeunload", (event) => {
      if (Conversation.hasUnsent) event.preventDefault();
    });
    onLogOut(() => {
      for (const conversation of Conversation.#all.values()) conversation.#close();
    });
  }

  private constructor(readonly sessionKey: string) {
    this.#change(() => ({ typed: draftOf(sessionKey) }));
    this.#client = new ChatClient(
      openSocket,
      { sessionKey },
      {
        event: (frame) => this.#change((now) => changesFor(now, frame)),
        attached: () =>
          this.#change((now) => ({
            isAttached: true,
            hasEarlier: now.isAttached ? now.hasEarlier : this.#client.beganMidway,
            joinedMidway: isRunning(now) && now.state !== "suspended",
            // A message that was refused is back in the box, and still needs its reason.
            problem: now.isAttached && now.typed !== "" ? now.problem : undefined,
          })),
        disconnected: () => this.#change(() => ({ draft: undefined, failureDetail: undefined })),
        failed: this.#complain,
      },
    );
  }

  hide(): void {
    this.#isShown = false;
    this.#closeIfDone();
  }

  type(typed: string): void {
    this.#change(() => ({ typed }));
    saveDraft(this.sessionKey, typed);
  }

  async send(text: string): Promise<void> {
    const key = newKey();
    this.#change(({ sending }) => ({ sending: [...sending, { key, text }], problem: undefined }));
    try {
      await this.#client.send(text, key);
    } catch (error) {
      const { typed } = this.state.get();
      this.type(typed ? `${text}\n${typed}` : text);
      this.#complain(error as Error);
    }
    this.#change(({ sending }) => ({ sending: sending.filter((message) => message.key !== key) }));
    this.#closeIfDone();
  }

  async press(entryId: number, index: number): Promise<void> {
    this.#pressing++;
    this.#change(() => ({ problem: undefined }));
    await this.#client.press(entryId, index).catch(this.#complain);
    this.#pressing--;
    this.#closeIfDone();
  }

  /** Stops the run and everything that waits, or only the message `runId`. */
  stop(runId?: number): void {
    this.#change(() => ({ problem: undefined }));
    this.#client.abort(runId).catch(this.#complain);
  }

  textOf(messageId: number): Promise<string> {
    return this.#client.textOf(messageId);
  }

  loadEarlier(): void {
    const first = this.state.get().entries[0];
    this.#client.entriesBefore(first?.id ?? 0).then(({ entries, more }) => {
      this.#change((now) =>
        now.entries[0] === first ? { entries: [...entries, ...now.entries], hasEarlier: more } : {},
      );
    }, this.#complain);
  }

  readonly #complain = ({ message }: Error): void => this.#change(() => ({ problem: message }));

  #change(changes: (now: ConversationState) => Partial<ConversationState>): void {
    this.state.set((now) => ({ ...now, ...changes(now) }));
  }

  get #hasUnsent(): boolean {
    return this.#pressing + this.state.get().sending.length > 0;
  }

  #closeIfDone(): void {
    if (!this.#isShown && !this.#hasUnsent) this.#close();
  }

  #close(): void {
    this.#client.close();
    if (Conversation.#all.get(this.sessionKey) === this) Conversation.#all.delete(this.sessionKey);
  }
}
