import { LRUCache } from "lru-cache";
import type { Sender } from "../../machines/message.ts";
import { ChannelError, type ChannelLog } from "../contract.ts";
import { withCauses } from "../shared/causes.ts";
import type { Recipient } from "./target.ts";
import type { Person, Transport } from "./transport.ts";

const NAMES_KEPT = 1000;
/** A message that waits is not on disk yet. */
const LOOKUP_TIMEOUT_MS = 2000;
const ASK_AGAIN_MS = 10 * 60_000;

const keyOf = ({ uuid, number }: Person): string => uuid || number || "";

/** Tells who is who. A mention or a quote comes without a name. */
export class People {
  readonly #names = new LRUCache<string, { name?: string; at: number }>({ max: NAMES_KEPT });

  constructor(
    readonly self: { number: string; uuid?: string },
    private readonly transport: Transport,
    private readonly log: ChannelLog,
  ) {}

  isSelf({ number, uuid }: Person): boolean {
    const { self } = this;
    return number === self.number || (typeof uuid === "string" && uuid.toLowerCase() === self.uuid?.toLowerCase());
  }

  sender(person: Person): Sender | undefined {
    const uuids = person.uuid ? [`uuid:${person.uuid}`, person.uuid] : [];
    // A number that is written in the config without quotes loses its plus.
    const [id, ...aliases] = person.number ? [person.number, person.number.replace(/^\+/, ""), ...uuids] : uuids;
    if (id === undefined) return undefined;
    return { id, aliases, name: this.nameOf(person), ...(this.isSelf(person) && { isSelf: true }) };
  }

  nameOf(person: Person): string | undefined {
    return this.#names.get(keyOf(person))?.name;
  }

  learn(person: Person, name: string | null | undefined): void {
    if (name) this.#names.set(keyOf(person), { name, at: Date.now() });
  }

  /** Someone is known by their number unless they hide it. signal-cli learns a username when it first sends there. */
  async idOf({ kind, id }: Recipient, signal: AbortSignal): Promise<string> {
    const known = await this.transport.contacts(kind === "uuid" ? [id] : undefined, signal);
    const person =
      kind === "uuid"
        ? (known[0] ?? { uuid: id })
        : known.find((one) => one.username?.toLowerCase() === id.toLowerCase());
    const sender = person && this.sender(person);
    if (!sender) throw new ChannelError("permanent", `signal-cli does not know who ${id} is`);
    return sender.id;
  }

  /** Asks signal-cli for the names that are missing. Undefined if none is, and it never rejects. */
  lookUp(persons: Person[]): Promise<void> | undefined {
    const ids = [...new Set(persons.map(keyOf))].filter((id) => {
      const { name, at = -Infinity } = this.#names.get(id) ?? {};
      return name === undefined && Date.now() - at > ASK_AGAIN_MS;
    });
    if (ids.length === 0) return undefined;
    for (const id of ids) this.#names.set(id, { at: Date.now() });
    return this.transport.contacts(ids, AbortSignal.timeout(LOOKUP_TIMEOUT_MS)).then(
      (known) => known.forEach((person) => this.learn(person, person.name)),
      (error: unknown) => this.log.warn(`A mention shows a number in place of a name: ${withCauses(error)}`),
    );
  }
}
