import { googlechat } from "../../../channels/googlechat/definition.ts";
import { startGoogleChat } from "../../support/peers/googlechat.ts";
import { open, started } from "../account.ts";

export async function setUp(settings) {
  const peer = await started(startGoogleChat());
  const account = await open(googlechat, { ...peer.settings, ...settings });
  const gateway = await account.connect();
  const post = (event, authorization) => gateway.post(peer.webhook(event, authorization));
  const hear = (...event) => post(peer.event(...event)).then(() => gateway.received.at(-1));
  return { peer, gateway, post, hear, ...account };
}
