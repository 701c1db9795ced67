import { randomBytes } from "node:crypto";
import { proto } from "baileys";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { ANA, BOT, sealedEdit, startWhatsApp } from "../../support/peers/whatsapp.ts";

describeContract("WhatsApp", {
  definition: whatsapp,
  losesOnCrash: "Baileys acknowledges a message before it passes it on",
  cannot: {
    buttons: "WhatsApp shows buttons only from its Business API",
    commandMenu: "a linked device has no menu of commands",
    picture: "Baileys uploads only over TLS, so the system test of uploads shows it",
  },
  async startPeer() {
    const server = await startWhatsApp();
    const unlinking = await startWhatsApp();
    unlinking.failure = 401;
    let last;
    function write(content) {
      const secret = randomBytes(32);
      const id = server.write({ ...content, messageContextInfo: { messageSecret: secret } });
      last = { content, secret, key: { remoteJid: BOT.jid, fromMe: true, id } };
    }
    return {
      settings: server.settings,
      badCredentials: unlinking.settings,
      write: (text) => write({ conversation: text }),
      replies: server.texts,
      redeliver: () => server.deliver(server.last),
      disconnect: server.disconnect,
      limitNextSend: () => (server.refusals.push(429), 0),
      refuseNextSend: () => server.refusals.push(463),
      sendPhoto: async (png) => write({ imageMessage: await server.upload("image", png, "image/png") }),
      sendVoice: async (audio) =>
        write({ audioMessage: { ...(await server.upload("audio", audio, "audio/ogg; codecs=opus")), ptt: true } }),
      sendDocument: async (pdf, fileName) =>
        write({ documentMessage: { ...(await server.upload("document", pdf, "application/pdf")), fileName } }),
      quote(text) {
        const contextInfo = { stanzaId: last.key.id, participant: ANA.jid, quotedMessage: last.content };
        write({ extendedTextMessage: { text, contextInfo } });
      },
      edit: (text) => server.write(sealedEdit(last.key, last.secret, ANA.jid, { conversation: text })),
      delete: () =>
        server.write({ protocolMessage: { key: last.key, type: proto.Message.ProtocolMessage.Type.REVOKE } }),
      react: () =>
        server.write({
          reactionMessage: { text: "👍", key: { remoteJid: BOT.jid, fromMe: false, id: server.sent.at(-1).id } },
        }),
      reactions() {
        const all = server.reactions.map(({ message }) => message.reactionMessage);
        return [all.findLast(({ key }) => key.id === last.key.id)?.text].filter(Boolean);
      },
      isRead: () => server.readIds().includes(last.key.id),
      traffic: () => server.traffic,
      close: () => Promise.all([server.close(), unlinking.close()]),
    };
  },
});
