import { ChannelError, type ReactRequest } from "../contract.ts";
import { withoutSelector } from "../shared/emoji.ts";
import type { QqClient } from "./client.ts";
import { sceneOf } from "./target.ts";

/** One of QQ's own faces has a number, and an emoji goes by its code point. */
const TYPE = { face: 1, emoji: 2 };
/** The faces that look like an emoji. */
const FACES = new Map([
  ["9", "😭"],
  ["14", "🙂"],
  ["32", "❓"],
  ["63", "🌹"],
  ["66", "❤️"],
  ["76", "👍"],
  ["78", "🤝"],
  ["99", "👏"],
  ["124", "👌"],
  ["182", "😂"],
  ["201", "👍"],
]);
/** Those that QQ's documentation lists. It says that there may be more, so others are tried too. */
const LISTED = "👍 👌 👏 💪 🎉 🔥 ✨ ❌ ❔ 😄 😂 😊 😭";

export function emojiOf({ type, id }: { type: number; id: string }): string {
  if (type !== TYPE.emoji) return FACES.get(id) ?? `face:${id}`;
  return /^\d{1,6}$/.test(id) ? String.fromCodePoint(Number(id)) : id;
}

function pathOf(emoji: string): string | undefined {
  const bare = withoutSelector(emoji);
  const face = bare === "❤" ? "66" : /^face:(\d+)$/.exec(bare)?.[1];
  if (face) return `${TYPE.face}/${face}`;
  return /^\p{Extended_Pictographic}$/u.test(bare) ? `${TYPE.emoji}/${bare.codePointAt(0)}` : undefined;
}

export async function react(client: QqClient, { to, messageId, emoji, remove, signal }: ReactRequest): Promise<void> {
  const { scene, id } = sceneOf(to);
  if (scene !== "channel") throw new ChannelError("permanent", "QQ has reactions only in guild channels");
  const advice = `It takes simple emoji such as ${LISTED}, and its own faces as face:<number>`;
  const path = pathOf(emoji);
  if (!path) throw new ChannelError("permanent", `QQ does not take the reaction ${JSON.stringify(emoji)}. ${advice}`);
  // The model may name the message.
  if (!/^[\w-]+$/.test(messageId))
    throw new ChannelError("permanent", "That is not the ID of a message in this channel");
  try {
    await client.call(
      "a reaction",
      `/channels/${id}/messages/${messageId}/reactions/${path}`,
      remove ? "DELETE" : "PUT",
      signal,
    );
  } catch (error) {
    if (!(error instanceof ChannelError) || error.failure !== "permanent") throw error;
    throw new ChannelError("permanent", `${error.message}. ${advice}`);
  }
}
