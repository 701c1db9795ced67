import { LRUCache } from "lru-cache";
import { ChannelError, type Link } from "../contract.ts";
import type { TransportSettings } from "./settings.ts";
import type { Recipient } from "./target.ts";
import type { Person, Sent } from "./transport.ts";

const WARNINGS_KEPT = 20;

/** A send reached nobody, because signal-cli does not trust a safety number. */
export class UntrustedIdentity extends ChannelError {
  constructor(message: string) {
    super("permanent", message);
  }
}

/** Tells the operator about people whose safety number signal-cli does not trust, until it does. */
export class Trust {
  readonly #problems = new LRUCache<string, string>({
    max: WARNINGS_KEPT,
    dispose: (_, who) => this.#link?.clearWarning?.(`trust ${who}`),
    noDisposeOnSet: true,
  });
  #link: Link | undefined;

  constructor(
    private readonly account: string,
    private readonly settings: TransportSettings,
  ) {}

  /** Warnings end with a connection, but their causes do not. */
  reportTo(link: Link): void {
    this.#link = link;
    for (const [who, problem] of this.#problems) link.warn?.(`trust ${who}`, problem);
    if (this.settings.url !== undefined && this.settings.trustNewIdentities !== undefined)
      link.warn?.("trust", "transport.trustNewIdentities is ignored, since the gateway does not start this signal-cli");
  }

  /** Warns, and returns the same words. */
  lost({ number, uuid }: Person): string {
    const who = number || uuid || "somebody";
    const problem = `signal-cli does not trust the safety number of ${who}, as after a reinstall: ${this.#advice(who)}`;
    this.#problems.set(who, problem);
    this.#link?.warn?.(`trust ${who}`, problem);
    return problem;
  }

  regained({ number, uuid }: Person): void {
    for (const who of [number, uuid]) if (who) this.#problems.delete(who);
  }

  /** Learns from a send, and adds advice to its failure. */
  async watch(to: Recipient, sending: Promise<Sent>): Promise<Sent> {
    const person = to.kind === "uuid" ? { uuid: to.id } : { number: to.id };
    const sent = await sending.catch((error: unknown) => {
      if (!(error instanceof UntrustedIdentity)) throw error;
      const advice = to.kind === "group" ? `For each member, ${this.#advice("<member>")}` : this.lost(person);
      throw new ChannelError("permanent", `${error.message}. ${advice}`);
    });
    this.regained(person);
    for (const member of sent.untrusted) this.lost(member);
    return sent;
  }

  #advice(who: string): string {
    const { account } = this;
    const { kind, configPath } = this.settings;
    if (kind === "container")
      return `accept it with PUT /v1/identities/${account}/trust/${who}, or run the container with JSON_RPC_TRUST_NEW_IDENTITIES=always`;
    const command = `signal-cli ${configPath ? `--config ${configPath} ` : ""}-a ${account} trust -v <safety number> ${who}`;
    return kind === "external-native"
      ? `stop the daemon and run "${command}", or start it with --trust-new-identities always`
      : `stop the gateway and run "${command}", or set transport.trustNewIdentities to "always"`;
  }
}
