import { idForm, type Naming } from "../naming.ts";

export const naming: Naming = {
  // Someone who writes as a channel has that channel's negative ID.
  sender: idForm(/^(?:user:)?(-?\d+)$/i, "123456789"),
  room: idForm(/^(?:group:)?(-\d+)$/i, "-1001234567890"),
  topic: idForm(/^(?:topic:)?(\d+)$/i, "7"),
  roomKinds: ["group"],
  has: "usernames",
};
