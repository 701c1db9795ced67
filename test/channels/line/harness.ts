import { line } from "../../../channels/line/definition.ts";
import { startLine } from "../../support/peers/line.ts";
import { open, started } from "../account.ts";

export async function setUp(settings, options) {
  const peer = await started(startLine());
  const account = await open(line, { ...peer.settings, ...settings });
  const gateway = await account.connect(options);
  const hear = async (...event) => {
    await gateway.post(peer.webhook(peer.event(...event)));
    return gateway.received.at(-1);
  };
  return { peer, gateway, hear, ...account };
}
