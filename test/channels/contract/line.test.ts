import { line } from "../../../channels/line/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { webhookPeer } from "../../support/peers/json-api.ts";
import { startLine, viaProxy } from "../../support/peers/line.ts";

describeContract("LINE, with webhook redelivery on", {
  definition: line,
  cannot: {
    reconnect: "a webhook keeps no connection",
    edit: "LINE lets people edit only in groups, which line/gateway.test.ts stages",
    reaction: "LINE has no webhook event for a reaction",
    react: "the Messaging API has no request for a reaction",
    commandMenu: "LINE has no menu of commands, and a rich menu is a picture that the account's owner designs",
  },
  async startPeer({ gatewayUrl }) {
    const server = await startLine();
    const { post, ...webhook } = webhookPeer(server, () => `${gatewayUrl()}/line/webhook`);
    let last;
    const say = (event) => post((last = event));
    const sentAs = (kind) => server.sent.filter(({ type }) => type === kind);
    const fetched = async ({ originalContentUrl }) =>
      new Uint8Array(await (await fetch(viaProxy(originalContentUrl, gatewayUrl()))).arrayBuffer());
    return {
      ...webhook,
      badCredentials: { channelAccessToken: "not-the-token" },
      traffic: server.traffic,
      write: (text) => say(server.event(text)),
      replies: () => sentAs("text").map(({ text }) => text),
      limitNextSend() {
        server.failNext(/reply|push/, 429, { message: "The API rate limit has been exceeded. Try again later." });
        return 0;
      },
      refuseNextSend() {
        for (const way of [/reply/, /push/]) server.failNext(way, 400, { message: "Failed to send messages" });
      },
      sendPhoto: (png) => say(server.upload(png, { type: "image" })),
      sendVoice: (audio) => say(server.upload(audio, { type: "audio", duration: 1200 })),
      sendDocument: (pdf, fileName) => say(server.upload(pdf, { type: "file", fileName })),
      quote: (text) => say(server.event({ text, quotedMessageId: last.message.id })),
      pictures: () => Promise.all(sentAs("image").map(fetched)),
      delete: () => post(server.unsend(last)),
      buttons: () => server.actions().map(({ label }) => label),
      press: (label) => post(server.press(label)),
      isRead: () => server.isRead(last),
    };
  },
});
