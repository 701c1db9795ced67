import { OPEN } from "../../support/harness.ts";
import { textOf } from "../../support/scripted-model.ts";

export const BY_TOOL = { messages: { visibleReplies: "message_tool" } };
export const MUTED = { session: { sendPolicy: { default: "deny" } } };
export const ALWAYS_ON = { groups: { "*": { requireMention: false } } };
/** Telegram has room events, which run the model on messages that do not mention it. */
export const AMBIENT = {
  channels: { telegram: { ...OPEN, ...ALWAYS_ON } },
  messages: { groupChat: { unmentionedInbound: "room_event" } },
};
/** Long enough to be worth a recovery. */
export const ESSAY = "The private answer is long. ".repeat(12).trim();
export const AUDIO = { kind: "audio", mimeType: "audio/ogg", data: btoa("a voice") };

/** A config with these settings on its one open channel, and these agent defaults. */
export const onChannel = (settings, defaults = {}, id = "test") => ({
  channels: { [id]: { ...OPEN, ...settings } },
  agents: { defaults },
});

export const mention = (h, text = "hello", fields = {}) => h.inRoom(text, { mention: true, ...fields });

/** What the chat shows now: each message that was not deleted, as last edited. A file is shown as its kind. */
export const onScreen = ({ sent }) =>
  sent.filter(({ deleted }) => !deleted).map(({ text, edits, media }) => edits.at(-1) ?? media?.kind ?? text);

export const callsTo = (channel, name) => channel.calls.filter(({ call }) => call === name);

/** The tool results in the model's latest request. */
export const toolResults = (model) =>
  model.requests
    .at(-1)
    .messages.filter(({ role }) => role === "toolResult")
    .map((result) => ({ text: textOf(result), isError: result.isError }));

/** Holds the model's next request open, for the test to stream its reply piece by piece. */
export function dictate(h) {
  const hold = h.model.hold();
  let written = "";
  async function emit(delta) {
    h.model.requests.at(-1).onDelta(delta);
    await h.advance(0);
  }
  return {
    think: (text) => emit({ type: "thinking", text }),
    endText: () => emit({ type: "textEnd" }),
    write(text) {
      written += text;
      return emit({ type: "text", text });
    },
    async finish(more = {}) {
      hold.release({ text: written, deltas: [], ...more });
      await h.advance(0);
    },
    async fail(error) {
      hold.fail(error);
      await h.advance(0);
    },
  };
}
