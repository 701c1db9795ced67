import { discord } from "../../../channels/discord/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { ANA, startDiscord } from "../../support/peers/discord.ts";

const SEND = /^POST .*\/messages$/;

describeContract("Discord", {
  definition: discord,
  async startPeer() {
    const api = await startDiscord();
    return {
      settings: api.settings,
      badCredentials: { token: "not.the.token" },
      write: (text) => api.dm(ANA, text),
      replies: () => api.sent.map(({ content }) => content),
      redeliver: () => api.gateway.dispatch("MESSAGE_CREATE", api.inbound.at(-1)),
      disconnect: api.gateway.cut,
      limitNextSend() {
        api.fail(SEND, { status: 429, headers: { "retry-after": "1" }, body: { retry_after: 1, global: false } });
        return 1000;
      },
      refuseNextSend: () =>
        api.fail(SEND, { status: 403, body: { code: 50_007, message: "Cannot send messages to this user" } }),
      close: api.close,
    };
  },
});
