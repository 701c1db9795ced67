import { jidDecode } from "baileys";
import { LRUCache } from "lru-cache";
import type { Sender } from "../../machines/message.ts";
import type { Device } from "./device.ts";

const NAMES_KEPT = 1000;

type Jid = string | null | undefined;

/** Names by sender ID. WhatsApp cannot be asked for one: it comes with a person's messages, or from the phone's contacts. */
export class Names extends LRUCache<string, string> {
  constructor() {
    super({ max: NAMES_KEPT });
  }
}

/** Tells who is who. WhatsApp addresses a person by phone number or by a hidden ID, and may give the other beside it. */
export class People {
  /** The account's own number. */
  readonly selfId: string;

  constructor(
    private readonly device: Device,
    private readonly names = new Names(),
  ) {
    this.selfId = `+${jidDecode(device.creds.me?.id)?.user}`;
  }

  /** The digits by which a text can name the account. */
  get ownDigits(): string[] {
    const { id, lid } = this.device.creds.me ?? {};
    return [id, lid].flatMap((jid) => jidDecode(jid)?.user ?? []);
  }

  /** The ID is the phone number if that is known. */
  sender(...jids: Jid[]): Sender | undefined {
    const userAt = (server: string): string | undefined =>
      jids.map((jid) => jidDecode(jid ?? undefined)).find((jid) => jid?.server === server)?.user;
    const lid = userAt("lid");
    const digits = userAt("s.whatsapp.net") ?? (lid && this.#numberBehind(lid));
    const numbers = digits ? [`+${digits}`, digits, `${digits}@s.whatsapp.net`] : [];
    const [id, ...aliases] = lid ? [...numbers, `${lid}@lid`] : numbers;
    if (id === undefined) return undefined;
    const name = id === this.selfId ? this.device.creds.me?.name : (this.names.get(id) ?? this.names.get(`${lid}@lid`));
    return { id, aliases, name };
  }

  learnName(id: string | undefined, name: string | null | undefined): void {
    if (id && name) this.names.set(id, name);
  }

  /** A person's name, or else their number. */
  label(jid: string): string | undefined {
    const person = this.sender(jid);
    return person?.name ?? (person?.id.startsWith("+") ? person.id : undefined);
  }

  isSelf(jid: Jid): boolean {
    return this.sender(jid)?.id === this.selfId;
  }

  #numberBehind(lid: string): string | undefined {
    return lid === jidDecode(this.device.creds.me?.lid)?.user ? this.selfId.slice(1) : this.device.numberBehind(lid);
  }
}
