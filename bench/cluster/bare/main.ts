// Both ends of one shape of traffic, with no product: the endpoint that Restate calls, and the client of its ingress.
import { withResolvers } from "../../../src/clock.ts";
import { leanFetch } from "../../../channels/shared/lean-fetch.ts";
import { once } from "node:events";
import { createServer } from "node:http2";
import { createEndpointHandler } from "@restatedev/restate-sdk";
import { floor } from "./floor.ts";
import { partitions } from "./partitions.ts";
import { sessions } from "./sessions.ts";

// The runner turns them on, and they would add to the cost of each error that the SDK makes.
process.setSourceMapsEnabled(false);

// The SDK needs this, and Node 20 lacks it.
Promise.withResolvers ??= withResolvers;

/** With the product's own client, which costs less than `fetch`. */
async function post(url, body) {
  const headers = { "content-type": "application/json" };
  const response = await leanFetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
  return text && JSON.parse(text);
}

const { shape, ingress, admin, identityKeys, port, advertise } = JSON.parse(process.argv[2]);
const call = (path, body) => post(`${ingress[0]}/${path}`, body);
const { services, start, play } = { floor, sessions, partitions }[shape](call);

await once(createServer(createEndpointHandler({ services, identityKeys })).listen(port, "127.0.0.1"), "listening");
await post(`${admin[0]}/deployments`, { uri: advertise });
start?.();
process.on("message", (chats) => play(chats).then(() => process.send("done")));
process.on("disconnect", () => process.exit());
process.send("done");
