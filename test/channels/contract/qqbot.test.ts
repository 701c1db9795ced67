import { qqbot } from "../../../channels/qqbot/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { startQq } from "../../support/peers/qqbot.ts";

describeContract("QQ", {
  definition: qqbot,
  async startPeer() {
    const server = await startQq();
    return {
      settings: server.settings,
      badCredentials: { clientSecret: "not-the-secret" },
      write: server.dm,
      replies: server.texts,
      redeliver: server.redeliver,
      disconnect: server.disconnect,
      limitNextSend() {
        server.refuseNextMessage(400, { code: 22_009, message: "msg limit exceed" });
        return 0;
      },
      refuseNextSend: () => server.refuseNextMessage(400, { code: 40_054_013, message: "用户拒收消息" }),
      close: server.close,
    };
  },
});
