import { startBalancer } from "../../../test/cluster/support/balancer.ts";
import { freePort } from "../../../test/support/ports.ts";
import { range, sum } from "../../rig/figures.ts";

/**
 * Gives `body` a `cluster` block for each endpoint, and a count of the bytes that pass. With the wiring `direct`,
 * Restate calls the one endpoint itself. `balanced` puts the balancer between them, and `counted` also puts a relay
 * before each of Restate's ports.
 */
export async function withNetwork({ block }, { endpoints = 1, wiring }, body) {
  const relays = [];
  async function relayTo(ports) {
    const relay = await startBalancer(ports);
    relays.push(relay);
    return relay.url;
  }
  const reach = (urls) =>
    wiring === "counted" ? Promise.all(urls.map((url) => relayTo([Number(new URL(url).port)]))) : urls;
  try {
    const ports = await Promise.all(range(endpoints).map(freePort));
    const advertise = wiring === "direct" ? `http://127.0.0.1:${ports[0]}` : await relayTo(ports);
    const shared = { ...block, ingress: await reach(block.ingress), admin: await reach(block.admin), advertise };
    const blocks = ports.map((port) => ({ ...shared, port }));
    return await body({ blocks, bytes: () => sum(relays.map((relay) => relay.bytes())) });
  } finally {
    for (const relay of relays) relay.close();
  }
}
