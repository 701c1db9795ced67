import { join } from "node:path";
import { imessage } from "../../../channels/imessage/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { startImsg } from "../../support/peers/imsg.ts";

describeContract("iMessage", {
  definition: imessage,
  async startPeer() {
    const mac = await startImsg();
    return {
      settings: mac.settings,
      // There is no token. What can be refused is access to the database.
      badCredentials: { dbPath: join(mac.dir, "unreadable.db") },
      write: (text) => mac.write(text),
      replies: () => mac.sent.map(({ text }) => text),
      redeliver: () => mac.notify("message", { message: mac.rows.findLast(({ is_from_me }) => !is_from_me) }),
      disconnect: mac.disconnect,
      limitNextSend: () => (mac.failures.push({ code: -32_000, message: "Server busy" }), 0),
      refuseNextSend: () => mac.failures.push({ code: -32_602, message: "Invalid params", data: "unknown chat_id" }),
      close: mac.close,
    };
  },
});
