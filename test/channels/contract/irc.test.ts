import { irc } from "../../../channels/irc/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { IRC_LACKS, IRC_UNPUBLISHED, startIrc } from "../../support/peers/irc.ts";

describeContract("IRC", {
  definition: irc,
  unpublished: IRC_UNPUBLISHED,
  cannot: { ...IRC_LACKS, redelivery: "IRC delivers a line once or not at all" },
  losesOnCrash: "IRC has no acknowledgements",
  async startPeer() {
    const server = await startIrc({ password: "server-password" });
    return {
      settings: { ...server.settings, password: "server-password" },
      badCredentials: { password: "not-the-password" },
      write: (text) => server.say("bot", text),
      replies: server.texts,
      disconnect: server.disconnect,
      limitNextSend: () => (server.refusals.push(439), 0),
      refuseNextSend: () => server.refusals.push(401),
      close: server.close,
    };
  },
});
