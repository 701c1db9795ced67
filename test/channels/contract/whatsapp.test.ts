import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { startWhatsApp } from "../../support/peers/whatsapp.ts";

describeContract("WhatsApp", {
  definition: whatsapp,
  losesOnCrash: "Baileys acknowledges a message before it passes it on",
  async startPeer() {
    const server = await startWhatsApp();
    const unlinking = await startWhatsApp();
    unlinking.failure = 401;
    return {
      settings: server.settings,
      badCredentials: unlinking.settings,
      write: (text) => server.write(text),
      replies: server.texts,
      redeliver: () => server.deliver(server.last),
      disconnect: server.disconnect,
      limitNextSend: () => (server.refusals.push(429), 0),
      refuseNextSend: () => server.refusals.push(463),
      close: () => Promise.all([server.close(), unlinking.close()]),
    };
  },
});
