import { idForm, type Naming, spellNumber } from "../naming.ts";

const hidden = idForm(/^(\d+)(?::\d+)?@lid$/i, "", (id) => `${id}@lid`);
const AROUND_NUMBER = /^user:|(?::\d+)?@(?:s\.whatsapp\.net|c\.us)$/gi;

export const naming: Naming = {
  sender: {
    spell: (written) => hidden.spell(written) ?? spellNumber(written.replace(AROUND_NUMBER, "")),
    example: "+15550001111",
    advice: 'a number with its country code, such as "+15550001111", or "<id>@lid"',
  },
  room: idForm(/^(?:group:)?(\d+(?:-\d+)?)(?:@g\.us)?$/i, "120363000000000000@g.us", (id) => `${id}@g.us`),
  roomKinds: ["group"],
  has: "phoneNumbers",
};
