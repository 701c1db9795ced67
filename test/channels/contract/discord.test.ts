import { vi } from "vitest";
import { discord } from "../../../channels/discord/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { ANA, fetched, startDiscord } from "../../support/peers/discord.ts";

const SEND = /^POST .*\/messages$/;

describeContract("Discord", {
  definition: discord,
  cannot: { readReceipt: "Discord has no read receipts" },
  async startPeer() {
    const api = await startDiscord();
    const last = () => api.inbound.at(-1);
    const sendFile = (file, fields) => api.dm(ANA, "", { attachments: [api.attachment(...file)], ...fields });
    const offer = () => api.sent.findLast(({ components }) => components);
    const buttons = () => offer().components.flatMap(({ components }) => components);
    return {
      settings: api.settings,
      badCredentials: { token: "not.the.token" },
      write: (text) => api.dm(ANA, text),
      replies: () => api.sent.map(({ content }) => content),
      redeliver: () => api.gateway.dispatch("MESSAGE_CREATE", last()),
      disconnect: api.gateway.cut,
      limitNextSend() {
        api.fail(SEND, { status: 429, headers: { "retry-after": "1" }, body: { retry_after: 1, global: false } });
        return 1000;
      },
      refuseNextSend: () =>
        api.fail(SEND, { status: 403, body: { code: 50_007, message: "Cannot send messages to this user" } }),
      sendPhoto: (png) => sendFile(["photo.png", "image/png", png]),
      sendVoice: (audio) => sendFile(["voice-message.ogg", "audio/ogg", audio], { flags: 8192 }),
      sendDocument: (pdf, fileName) => sendFile([fileName, "application/pdf", pdf]),
      quote: (text) => api.dm(ANA, text, { type: 19, referenced_message: fetched(last()) }),
      pictures: () => Promise.all(api.sent.flatMap(({ file }) => file?.arrayBuffer() ?? [])),
      edit: (text) => api.edit(last(), text),
      delete: () => api.delete(last()),
      react: () => api.react(api.sent.at(-1).message, ANA, "👍"),
      reactions: () => [...api.ownReactions(last())],
      buttons: () => buttons().map(({ label }) => label),
      press: (label) => api.press(offer().message, ANA, buttons().find((button) => button.label === label).custom_id),
      async command(name) {
        await vi.waitUntil(() => api.commands.some((command) => command.name === name), {
          timeout: 10_000,
          interval: 5,
        });
        api.command(api.directChat(ANA.id).id, ANA, name);
      },
      traffic: api.traffic,
      close: api.close,
    };
  },
});
