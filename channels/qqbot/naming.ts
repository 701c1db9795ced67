import { idForm, type Naming } from "../naming.ts";

const OPEN_ID = "0123456789ABCDEF".repeat(2);
const inCapitals = (id: string): string => (/^[\da-f]{32}$/i.test(id) ? id.toUpperCase() : id);

// QQ does not say what an open ID looks like. A QQ number, which bots are never told, has 5 to 11 digits.
export const naming: Naming = {
  sender: idForm(/^(?:c2c:|user:)?(?!\d{5,11}$)([\w-]+)$/i, OPEN_ID, inCapitals),
  room: idForm(/^(?:group:|channel:)?([\w-]+)$/i, OPEN_ID, inCapitals),
  roomKinds: ["group", "channel"],
};
