import type { Naming } from "../naming.ts";
import { NICK, ROOM } from "./names.ts";

const MASK = /^[^\s!@?]+![^\s!@?]+@[^\s!@?]+$/;

/** Every server takes these letters to be the same. */
const lower = (text: string): string => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

/** Some servers also take `[\]^` for `{|}~`, and a user name has a `~` only when no ident server vouched for it. */
const loosely = (text: string): string =>
  text.replace("!~", "!").replace(/[[\\\]^]/g, (sign) => String.fromCharCode(sign.charCodeAt(0) + 32));

export const naming: Naming = {
  sender: {
    spell(written) {
      const id = written.replace(/^user:/i, "");
      return MASK.test(id) || NICK.test(id) ? lower(id) : undefined;
    },
    example: "ana!~ana@host.example",
    advice: 'nick!user@host, or a mask with a host such as "*!~ana@host.example"',
  },
  room: {
    spell: (written) => (ROOM.test(written) ? lower(written) : undefined),
    example: "#team",
    keepsSpelling: true,
  },
  roomKinds: ["group"],
  masks: {
    isClaimable: (entry) => !/@.*[\p{L}\p{N}]/u.test(entry),
    blur: (id) => loosely(id.includes("!") ? id : `${id}!*`),
    trustKey: "dangerouslyAllowNameMatching",
  },
};
