import { object } from "@restatedev/restate-sdk";
import { range } from "../../rig/figures.ts";

/** A turn as three bare calls to a keyed object, with Restate's default options. */
export function floor(call) {
  async function step(context, row) {
    context.set("row", { ...row, count: ((await context.get("row"))?.count ?? 0) + 1 });
  }
  async function turn(chat) {
    for (const _ of range(3)) await call(`Floor/${chat}/step`, { text: "x".repeat(1000) });
  }
  return { services: [object({ name: "Floor", handlers: { step } })], play: (chats) => Promise.all(chats.map(turn)) };
}
