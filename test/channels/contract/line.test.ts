import { line } from "../../../channels/line/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { webhookPeer } from "../../support/peers/json-api.ts";
import { startLine } from "../../support/peers/line.ts";

describeContract("LINE, with webhook redelivery on", {
  definition: line,
  cannot: { reconnect: "a webhook keeps no connection" },
  async startPeer({ gatewayUrl }) {
    const server = await startLine();
    return {
      ...webhookPeer(server, () => `${gatewayUrl()}/line/webhook`),
      badCredentials: { channelAccessToken: "not-the-token" },
      replies: () => server.sent.map(({ text }) => text),
      limitNextSend() {
        server.failNext(/push/, 429, { message: "The API rate limit has been exceeded. Try again later." });
        return 0;
      },
      refuseNextSend: () => server.failNext(/push/, 400, { message: "Failed to send messages" }),
    };
  },
});
