import { accountKey, type Address, addressOf, chatMessageId } from "../../../machines/message.ts";
import { type Input, isOwedAnswer, waitingInputs } from "../../../machines/session/context.ts";
import { type SnapshotData, waitsForPerson } from "../../../machines/session/machine.ts";
import type { Cancel, Clock } from "../../clock.ts";
import { getOrCreate } from "../../config/setting.ts";
import type { Stores } from "../../decisions/stores.ts";
import type { Transmitter } from "../../outbound/transmit.ts";
import { type TypingMode, typingSettings } from "../../rules/typing.ts";
import type { Setups } from "../setups.ts";
import { Pacer } from "./pacer.ts";

/** For each account. Typing must leave room for replies: Discord allows a bot 50 requests a second in all. */
const REQUESTS_PER_SECOND = 20;

export interface TypingPorts {
  stores: Stores;
  setups: Setups;
  transmitter: Pick<Transmitter, "showTyping" | "stopTyping">;
  clock: Clock;
}

/** A message that is owed an answer. Once its mode is `instant`, its conversation sees typing. */
interface Unanswered {
  source: string;
  address: Address;
  /** Its ID in that chat. */
  messageId?: string;
  mode: TypingMode;
  intervalMs: number;
}

interface Indicator {
  cancel: Cancel;
  /** The message that it was last shown for. */
  shownFor?: Unanswered;
}

interface Session {
  /** By message. */
  unanswered: Map<number, Unanswered>;
  /** By source. */
  indicators: Map<string, Indicator>;
}

/** The requests that a session still owes an answer, unless people have been told that it will be late. */
function owed(snapshot: SnapshotData): Input[] {
  const { context } = snapshot;
  const { run, toldThrough } = context;
  if ((run?.outage && toldThrough !== undefined) || waitsForPerson(snapshot)) return [];
  return [...(run?.inputs ?? []), ...waitingInputs(context)].filter((input) => isOwedAnswer(input) && !input.origin);
}

/** Typing indicators follow the committed snapshots, so however a turn ends, its indicator ends with it. */
export class Typing {
  readonly #sessions = new Map<string, Session>();
  readonly #pacers = new Map<string, Pacer>();

  constructor(private readonly ports: TypingPorts) {}

  follow(key: string, snapshot: SnapshotData): void {
    this.#follow(key, owed(snapshot));
  }

  /** Starts an indicator that was waiting for the run of a message to show this kind of activity. */
  activity(key: string, messageId: number, kind: "thinking" | "message" | "tool"): void {
    const session = this.#sessions.get(key);
    const message = session?.unanswered.get(messageId);
    if (!session || !message || message.mode === "never" || (kind !== "tool" && kind !== message.mode)) return;
    message.mode = "instant";
    this.#show(session);
  }

  isShownFor(key: string, messageId: number): boolean {
    return this.#sessions.get(key)?.unanswered.get(messageId)?.mode === "instant";
  }

  close(): void {
    for (const key of this.#sessions.keys()) this.#follow(key, []);
  }

  #follow(key: string, inputs: Input[]): void {
    const before = this.#sessions.get(key);
    const session: Session = { unanswered: new Map(), indicators: before?.indicators ?? new Map<string, Indicator>() };
    for (const input of inputs) {
      for (const id of input.messages)
        session.unanswered.set(id, before?.unanswered.get(id) ?? this.#describe(key, id, input));
    }
    this.#show(session);
    if (inputs.length > 0) this.#sessions.set(key, session);
    else this.#sessions.delete(key);
  }

  #describe(key: string, id: number, { source, visibleReplies, muted }: Input): Unanswered {
    const { agentId, messages } = this.ports.stores.ofSession(key);
    const { message, prompt } = messages.contentOf(id);
    const { config, channels } = this.ports.setups.of(agentId, id);
    const address = prompt?.address ?? addressOf(message);
    const settings = typingSettings(config, agentId, {
      addressed: prompt?.mentioned ?? true,
      visibleReplies,
      muted,
      lastsMs: channels.traits(address.channel).typingLastsMs,
    });
    return { source, address, messageId: prompt?.address ? undefined : chatMessageId(message), ...settings };
  }

  #show({ unanswered, indicators }: Session): void {
    const shown = [...unanswered.values()].filter(({ mode }) => mode === "instant");
    for (const [source, { cancel, shownFor }] of indicators) {
      // It moves on to the next message, since the answer to one has cleared it.
      if (shownFor ? shown.includes(shownFor) : shown.some((message) => message.source === source)) continue;
      cancel();
      indicators.delete(source);
      if (shownFor) this.ports.transmitter.stopTyping(shownFor.address, shownFor.messageId);
    }
    for (const message of shown) if (!indicators.has(message.source)) this.#refresh(indicators, message);
  }

  #refresh(indicators: Session["indicators"], message: Unanswered): void {
    const { transmitter, clock } = this.ports;
    const renewLater = (): void => {
      const cancel = clock.at(clock.now() + message.intervalMs, () => this.#refresh(indicators, message));
      indicators.set(message.source, { cancel, shownFor: message });
    };
    const pacer = getOrCreate(this.#pacers, accountKey(message.address), () => new Pacer(clock, REQUESTS_PER_SECOND));
    const cancel = pacer.add(() => {
      renewLater();
      transmitter.showTyping(message.address, message.messageId);
    });
    indicators.set(message.source, { cancel, shownFor: indicators.get(message.source)?.shownFor });
  }
}
