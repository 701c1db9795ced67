import { idForm, type Naming } from "../naming.ts";

export const naming: Naming = {
  sender: idForm(/^(?:user:|<@!?)?(\d+)>?$/i, "123456789012345678"),
  room: idForm(/^(?:channel:|guild:|<#)?(\d+)>?$/i, "123456789012345678"),
  roomKinds: ["channel", "group"],
  has: "usernames",
};
