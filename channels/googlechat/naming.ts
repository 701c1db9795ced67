import { idForm, type Naming } from "../naming.ts";

export const naming: Naming = {
  sender: idForm(/^(?:user:)?(?:users\/|(?=\d+$))([\w-]+)$/i, "users/123456789", (id) => `users/${id}`),
  room: idForm(/^(?:group:|space:)?spaces\/([\w-]+)$/i, "spaces/AAAA1234", (id) => `spaces/${id}`),
  topic: idForm(/^(spaces\/[\w-]+\/threads\/[\w-]+)$/, "spaces/AAAA1234/threads/BBBB"),
  roomKinds: ["group"],
};
