import { googlechat } from "../../../channels/googlechat/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { KEYS, refusal, serviceAccount, startGoogleChat } from "../../support/peers/googlechat.ts";
import { webhookPeer } from "../../support/peers/json-api.ts";

const BY_PUB_SUB = "Chat tells an app of it only through a Workspace Events subscription, which goes to Pub/Sub";
const ONLY_PEOPLE = "the API takes it only with a person's authentication";

describeContract("Google Chat", {
  definition: googlechat,
  cannot: {
    reconnect: "a webhook keeps no connection",
    edit: BY_PUB_SUB,
    deletion: BY_PUB_SUB,
    reaction: BY_PUB_SUB,
    picture: ONLY_PEOPLE,
    react: ONLY_PEOPLE,
    readReceipt: ONLY_PEOPLE,
    buttons: "they go as a numbered list, since the adapter sends no cards",
    commandMenu: "no API fills the menu. googlechat/gateway.test.ts stages commands that were entered in the console",
  },
  async startPeer({ gatewayUrl }) {
    const server = await startGoogleChat();
    const { post, ...webhook } = webhookPeer(server, () => `${gatewayUrl()}/googlechat`);
    let last;
    const say = (text, fields) => post((last = server.event(text, fields)));
    const upload = (bytes, name, type) => say(undefined, { attachment: [server.upload(bytes, name, type)] });
    return {
      ...webhook,
      // The checks count sends, and a placeholder is one more.
      settings: { ...server.settings, typingIndicator: "none" },
      badCredentials: { serviceAccount: serviceAccount(KEYS.stranger) },
      traffic: server.traffic,
      replies: server.texts,
      limitNextSend() {
        server.failNext(/messages$/, ...refusal(429, "RESOURCE_EXHAUSTED"), { "retry-after": "1" });
        return 1000;
      },
      refuseNextSend: () => server.failNext(/messages$/, ...refusal(403, "PERMISSION_DENIED")),
      sendPhoto: (png) => upload(png, "photo.png", "image/png"),
      sendVoice: (audio) => upload(audio, "recording.m4a", "audio/mp4"),
      sendDocument: (pdf, fileName) => upload(pdf, fileName, "application/pdf"),
      quote: (text) => say(text, server.quoting(last)),
    };
  },
});
