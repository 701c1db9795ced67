import { signal } from "../../../channels/signal/definition.ts";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { NO_FAULTS, NO_REDELIVERY, startCrabline } from "../../support/peers/crabline.ts";
import { linkDevice } from "../../support/peers/whatsapp-device.ts";
import { scratchDir } from "../../support/scratch.ts";

const TEXT_ONLY = "this peer stages only text, and the loopback stand-in shows the rest";
const STAGED_ELSEWHERE = [
  "photo",
  "voice",
  "document",
  "quote",
  "picture",
  "edit",
  "deletion",
  "reaction",
  "react",
  "readReceipt",
];
const CANNOT = {
  ...NO_FAULTS,
  ...NO_REDELIVERY,
  ...Object.fromEntries(STAGED_ELSEWHERE.map((id) => [id, TEXT_ONLY])),
  buttons: "the platform has no buttons",
  commandMenu: "the platform has no menu of commands",
};
const unpublished = "Crabline's payloads are its own";

describeContract("Signal against Crabline", {
  definition: signal,
  unpublished,
  cannot: { ...CANNOT, badCredentials: "Crabline opens its events for any account" },
  losesOnCrash: "signal-cli acknowledges a message before it passes it on",
  patienceMs: 30_000,
  async startPeer() {
    const crabline = await startCrabline("signal");
    const { account, endpoints } = crabline.manifest;
    return {
      settings: { account, transport: { kind: "external-native", url: endpoints.apiRoot } },
      write: (text) => crabline.inject({ sourceNumber: "+15550001111", text }),
      replies: () => crabline.recorded().flatMap(({ body }) => (body?.method === "send" ? body.params.message : [])),
      close: crabline.close,
    };
  },
});

describeContract("WhatsApp against Crabline", {
  definition: whatsapp,
  unpublished,
  cannot: { ...CANNOT, badCredentials: "Crabline takes any device" },
  losesOnCrash: "Baileys acknowledges a message before it passes it on",
  // Now and then a first sign-on stalls, and the gateway starts it again after a minute.
  patienceMs: 90_000,
  async startPeer() {
    const crabline = await startCrabline("whatsapp");
    const { selfJid, endpoints } = crabline.manifest;
    const [authDir, ana] = [scratchDir(), "15550001111@s.whatsapp.net"];
    linkDevice(authDir, { id: selfJid });
    return {
      settings: { authDir, socketUrl: endpoints.baileysWebSocketUrl },
      write: (text) => crabline.inject({ chatJid: ana, senderJid: ana, text }),
      replies: () =>
        crabline
          .recorded()
          .flatMap(({ accepted, method, body }) =>
            accepted && method === "WEBSOCKET" ? body.message.conversation : [],
          ),
      close: crabline.close,
    };
  },
});
