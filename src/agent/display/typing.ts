import { accountKey, type Address } from "../../../machines/message.ts";
import type { Input } from "../../../machines/session/context.ts";
import type { SessionSnapshot } from "../../../machines/session/machine.ts";
import type { Cancel } from "../../clock.ts";
import { agentOfSession } from "../../host/session-ref.ts";
import { type TypingMode, typingSettings } from "../../rules/typing.ts";
import type { Services } from "../services.ts";
import { Turn } from "../turn.ts";
import { Pacer } from "./pacer.ts";

/** For each account. Typing must leave room for replies: Discord allows a bot 50 requests a second in all. */
const REQUESTS_PER_SECOND = 20;

/** A message that is owed an answer. Once its mode is `instant`, its conversation sees typing. */
interface Debt {
  source: string;
  address: Address;
  mode: TypingMode;
  intervalMs: number;
  /** This gateway's run has started the indicator. On a cluster, the account's reader shows any other. */
  isOurs?: true;
}

interface Session {
  /** By message. */
  debts: Map<number, Debt>;
  /** By source. */
  indicators: Map<string, Cancel>;
}

/** The requests that a session still owes an answer. */
function owed({ context: { run, queue, batches } }: SessionSnapshot): Input[] {
  const inputs = [...(run?.inputs ?? []), ...queue, ...batches.map((batch) => batch.input)];
  return inputs.filter(({ kind }) => kind === "request" || kind === "compact");
}

/** Typing indicators follow the committed snapshots, so however a turn ends, its indicator ends with it. */
export class Typing {
  readonly #sessions = new Map<string, Session>();
  readonly #pacers = new Map<string, Pacer>();

  constructor(private readonly services: Services) {
    services.feed.on("snapshot", ({ sessionKey, snapshot }) => this.#follow(sessionKey, owed(snapshot)));
  }

  /** Starts an indicator that was waiting for the run of a message to show this kind of activity. */
  activity(key: string, messageId: number, kind: "thinking" | "message" | "tool"): void {
    const session = this.#sessions.get(key);
    const debt = session?.debts.get(messageId);
    if (!session || !debt || debt.mode === "never" || (kind !== "tool" && kind !== debt.mode)) return;
    Object.assign(debt, { mode: "instant", isOurs: true });
    this.#show(session);
  }

  isShownFor(key: string, messageId: number): boolean {
    return this.#sessions.get(key)?.debts.get(messageId)?.mode === "instant";
  }

  close(): void {
    for (const key of this.#sessions.keys()) this.#follow(key, []);
  }

  #follow(key: string, inputs: Input[]): void {
    const before = this.#sessions.get(key);
    const session: Session = { debts: new Map(), indicators: before?.indicators ?? new Map<string, Cancel>() };
    for (const input of inputs) {
      for (const id of input.messages) session.debts.set(id, before?.debts.get(id) ?? this.#debtOf(key, id, input));
    }
    this.#show(session);
    if (inputs.length > 0) this.#sessions.set(key, session);
    else this.#sessions.delete(key);
  }

  #debtOf(key: string, id: number, { source, visibleReplies, muted }: Input): Debt {
    const { store } = this.services.stores.agent(agentOfSession(key));
    const { config, agentId, prompt, address } = Turn.load(this.services, store, id);
    const facts = { addressed: prompt.mentioned, visibleReplies, muted };
    return { source, address, ...typingSettings(config, agentId, facts) };
  }

  #show({ debts, indicators }: Session): void {
    const shown = [...debts.values()].filter(({ mode }) => mode === "instant");
    for (const [source, stop] of indicators) {
      if (shown.some((debt) => debt.source === source)) continue;
      stop();
      indicators.delete(source);
    }
    for (const debt of shown) if (!indicators.has(debt.source)) this.#refresh(indicators, debt);
  }

  #refresh(indicators: Session["indicators"], debt: Debt): void {
    const { transmitter, courier, clock } = this.services;
    const renewLater = (): void =>
      void indicators.set(
        debt.source,
        clock.at(clock.now() + debt.intervalMs, () => this.#refresh(indicators, debt)),
      );
    if (!debt.isOurs && !courier.carries(debt.address)) return renewLater();
    const stop = this.#pacerFor(debt.address).add(() => {
      renewLater();
      transmitter.showTyping(debt.address);
    });
    indicators.set(debt.source, stop);
  }

  #pacerFor(address: Address): Pacer {
    const key = accountKey(address);
    const pacer = this.#pacers.get(key) ?? new Pacer(this.services.clock, REQUESTS_PER_SECOND);
    this.#pacers.set(key, pacer);
    return pacer;
  }
}
