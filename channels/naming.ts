import type { PeerKind } from "../machines/message.ts";
import { phoneNumber } from "./shared/phone.ts";

/** One kind of ID on a platform, as people may write it in a config. */
export interface IdForm {
  /** The ID in the one spelling that is compared. Undefined if nothing on the platform can have it. */
  spell(written: string): string | undefined;
  example: string;
  /** What to write, where the example does not say enough. */
  advice?: string;
  /** The adapter gives a room the spelling that its key has, so that key is left as it is. */
  keepsSpelling?: boolean;
}

/** On a platform whose sender IDs have parts, an entry may have `*` in place of some. */
export interface Masks {
  /** The entry has only parts that people choose for themselves. */
  isClaimable(entry: string): boolean;
  /** An entry or an ID, without what may differ for one person. It errs towards a match. */
  blur: (id: string) => string;
  /** The account's key by which a bare name counts as an ID. */
  trustKey: string;
}

/** What a platform's IDs look like, so that a rule with any other is known never to match. */
export interface Naming {
  sender: IdForm;
  /** A key of `groups`, or of the map that stands in for it. */
  room: IdForm;
  /** A key of a room's `topics`. Unset if its messages have none. */
  topic?: IdForm;
  roomKinds: readonly Exclude<PeerKind, "direct">[];
  /** What its senders have besides an ID and a name. */
  has?: "phoneNumbers" | "usernames";
  masks?: Masks;
}

/** The ID is the first group of `pattern`, so the rest of it may allow for prefixes. */
export function idForm(pattern: RegExp, example: string, respell = (id: string): string => id): IdForm {
  return {
    example,
    spell(written) {
      const id = pattern.exec(written)?.[1];
      return id && respell(id);
    },
  };
}

/** A number that is written in the config without quotes loses its plus. */
export const spellNumber = (written: string): string | undefined => phoneNumber(written.replace(/^\+?/, "+"));
