import { idForm, type Naming, spellNumber } from "../naming.ts";

function spellHandle(written: string): string | undefined {
  const handle = written.replace(/^(?:sms|auto|tel|mailto):/i, "");
  // A business has a URN, and a short code is no phone number.
  if (/^(?:[^\s@:*]+@[^\s@*]+|urn:biz:[\w-]+|\d{3,6})$/i.test(handle)) return handle.toLowerCase();
  return spellNumber(handle);
}

export const naming: Naming = {
  sender: {
    spell: spellHandle,
    example: "+15550001111",
    advice: 'a number with its country code, such as "+15550001111", or an email address',
  },
  room: { ...idForm(/^(?:chat_id:|group:)?(\d+)$/i, "42"), advice: 'the number of its chat_id, such as "42"' },
  roomKinds: ["group"],
  has: "phoneNumbers",
};
