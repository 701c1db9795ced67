import { idForm, type Naming, spellNumber } from "../naming.ts";

const uuid = idForm(/^(?:uuid:)?([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})$/i, "", (id) => `uuid:${id.toLowerCase()}`);

export const naming: Naming = {
  sender: {
    spell: (written) => uuid.spell(written) ?? spellNumber(written),
    example: "+15550001111",
    advice: 'a number with its country code, such as "+15550001111", or "uuid:<id>"',
  },
  // 32 bytes in base64, or 16 for an old group. Some programs print it in the alphabet for URLs.
  room: idForm(/^(?:group:)?([\w+/-]{43}=|[\w+/-]{22}==)$/i, `${"A".repeat(43)}=`, (id) =>
    id.replaceAll("-", "+").replaceAll("_", "/"),
  ),
  roomKinds: ["group"],
  has: "phoneNumbers",
};
