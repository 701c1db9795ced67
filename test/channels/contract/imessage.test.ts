import { join } from "node:path";
import { imessage } from "../../../channels/imessage/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { startImsg } from "../../support/peers/imsg.ts";

describeContract("iMessage", {
  definition: imessage,
  unpublished:
    "imsg publishes no types or schema. The stand-in follows its Swift source, and refuses unknown parameters",
  cannot: {
    edit: "imsg reports only new rows, and Messages edits a row in place",
    deletion: "imsg reports only new rows, and Messages empties the row of an unsent message",
    buttons: "iMessage has no buttons, so they go as a numbered list",
    commandMenu: "iMessage has no menu",
  },
  async startPeer() {
    const mac = await startImsg({ bridge: true });
    const last = (isOwn) => mac.rows.findLast(({ is_from_me, is_reaction }) => is_from_me === isOwn && !is_reaction);
    return {
      settings: { ...mac.settings, includeAttachments: true },
      // There is no token. What can be refused is access to the database.
      badCredentials: { dbPath: join(mac.dir, "unreadable.db") },
      write: (text) => mac.write(text),
      replies: () => mac.sent.map(({ text }) => text),
      redeliver: () => mac.notify("message", { message: last(false) }),
      disconnect: mac.disconnect,
      limitNextSend: () => (mac.failures.push({ code: -32_000, message: "Server busy" }), 0),
      refuseNextSend: () => mac.failures.push({ code: -32_602, message: "Invalid params", data: "unknown chat_id" }),
      sendPhoto: (png) => mac.attach("IMG_1.png", png, { uti: "public.png", mime_type: "image/png" }),
      sendVoice: (audio) => mac.attach("Audio Message.caf", audio, { uti: "com.apple.coreaudio-format" }),
      sendDocument: (pdf, name) => mac.attach(name, pdf, { uti: "com.adobe.pdf", mime_type: "application/pdf" }),
      quote: (text) => mac.reply(text, last(false)),
      pictures: () => mac.sent.flatMap(({ bytes }) => (bytes ? [bytes] : [])),
      react: () => mac.tapback(last(true).guid),
      reactions() {
        const { reaction, remove } =
          mac.tapbacks.findLast(({ message_guid }) => message_guid === last(false).guid) ?? {};
        return reaction && !remove ? [{ like: "👍", dislike: "👎" }[reaction]] : [];
      },
      isRead: () => mac.read.some(({ through }) => through >= last(false).id),
      close: mac.close,
    };
  },
});
