import { googlechat } from "../../../channels/googlechat/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { KEYS, refusal, serviceAccount, startGoogleChat } from "../../support/peers/googlechat.ts";
import { webhookPeer } from "../../support/peers/json-api.ts";

describeContract("Google Chat", {
  definition: googlechat,
  cannot: { reconnect: "a webhook keeps no connection" },
  async startPeer({ gatewayUrl }) {
    const server = await startGoogleChat();
    return {
      ...webhookPeer(server, () => `${gatewayUrl()}/googlechat`),
      // The checks count sends, and a placeholder is one more.
      settings: { ...server.settings, typingIndicator: "none" },
      badCredentials: { serviceAccount: serviceAccount(KEYS.stranger) },
      replies: server.texts,
      limitNextSend() {
        server.failNext(/messages$/, ...refusal(429, "RESOURCE_EXHAUSTED"), { "retry-after": "1" });
        return 1000;
      },
      refuseNextSend: () => server.failNext(/messages$/, ...refusal(403, "PERMISSION_DENIED")),
    };
  },
});
