import { type Manual, proxy } from "../manual.ts";

export const manual: Manual = {
  name: "WhatsApp",
  position: 4,
  keys: {
    authDir: ["Where the linked device's keys are kept", "`<state>/credentials/whatsapp/<account>`"],
    socketUrl: ["Another server for the WebSocket and the version lookup, for tests", "WhatsApp's"],
    proxy: proxy("that of `HTTPS_PROXY`"),
    webVersion: [
      "The version of WhatsApp Web to announce, as three numbers. Setting it turns the lookup off",
      "the current one",
    ],
  },
  fields: [],
  next: "Link your phone: chartroom channels login whatsapp",
};
