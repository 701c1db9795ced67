import { idForm, type Naming } from "../naming.ts";

const DIGITS = "0123456789abcdef".repeat(2);
const capitalised = (id: string): string => id.charAt(0).toUpperCase() + id.slice(1).toLowerCase();

export const naming: Naming = {
  sender: idForm(/^(?:user:)?(U[\da-f]{32})$/i, `U${DIGITS}`, capitalised),
  room: idForm(/^(?:group:|room:)?([CR][\da-f]{32})$/i, `C${DIGITS}`, capitalised),
  roomKinds: ["group"],
};
