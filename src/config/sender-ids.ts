import { PLATFORMS } from "../../channels/registry.ts";
import type { ChannelTraits } from "../../channels/traits.ts";
import type { Sender } from "../../machines/message.ts";
import { matchesGlob } from "../glob.ts";

export const ACCESS_GROUP = "accessGroup:";

/** The ID in `<channel>:<id>`, if the prefix names this channel. */
export function idOnChannel(entry: string, channel: string, traits: ChannelTraits): string | undefined {
  const colon = entry.indexOf(":");
  const prefix = entry.slice(0, Math.max(0, colon)).toLowerCase();
  return prefix === channel || traits.prefixes.includes(prefix) ? entry.slice(colon + 1).trim() : undefined;
}

/** Some senders of one channel, given by IDs in any spelling that its platform allows. Display names never match. */
export class SenderIds {
  /** One spelling of each. */
  readonly ids: ReadonlySet<string>;
  readonly #spellings: ReadonlySet<string>;
  readonly #masks: readonly string[];
  readonly #naming;

  constructor(channel: string, written: readonly string[]) {
    const naming = PLATFORMS.get(channel)?.naming;
    const given = written.filter((id) => id !== "" && id !== "*");
    const spelled = given.map((id) => naming?.sender.spell(id) ?? id);
    this.#naming = naming;
    this.ids = new Set(spelled);
    this.#spellings = new Set([...given, ...spelled]);
    this.#masks = spelled.filter(
      (id) => id.includes("*") && naming?.masks?.isClaimable(id) === false && naming.sender.spell(id) !== undefined,
    );
  }

  /** Whether one of the sender's own IDs is there. */
  has({ id, aliases = [] }: Sender): boolean {
    const folded = this.#naming?.masks && this.#naming.sender.spell(id);
    return [id, folded ?? id, ...aliases].some((one) => this.#spellings.has(one));
  }

  /** The same, or a mask fits by a part that the sender cannot choose. */
  names(sender: Sender): boolean {
    return this.has(sender) || this.#masks.some((mask) => matchesGlob(mask, sender.id));
  }

  /** Whether an entry may mean the sender, such as their bare IRC nick. Anyone can claim that, so it never grants. */
  resembles({ id }: Sender): boolean {
    const blur = this.#naming?.masks?.blur;
    return blur !== undefined && [...this.ids].some((entry) => matchesGlob(blur(entry), blur(id)));
  }
}
