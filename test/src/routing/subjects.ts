import { traitsOf } from "../../../channels/registry.ts";
import { routeMessage } from "../../../src/routing/route.ts";

/** What routing reads of a message. `peer` is `<kind>:<id>`. */
export function from(channel, peer, fields = {}) {
  const [kind, ...id] = peer.split(":");
  return { channel, accountId: "default", peer: { kind, id: id.join(":") }, ...fields };
}

export const route = (config, subject) => routeMessage(config, traitsOf(subject.channel), subject);
