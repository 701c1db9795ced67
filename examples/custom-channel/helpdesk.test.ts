import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { contractChecks, type ContractPeer } from "chartroom/testing";
import { expect, it } from "vitest";
import { helpdesk } from "./helpdesk.js";

const TOKEN = "a-token-for-this-test";

/** Plays the help desk, with one customer. */
async function startPeer({ gatewayUrl }: { gatewayUrl: () => string }): Promise<ContractPeer> {
  const authorization = `Bearer ${TOKEN}`;
  const replies: string[] = [];
  const refusals: number[] = [];
  let last = "";

  const server = createServer(async (request, response) => {
    const { text } = (await json(request)) as { text: string };
    const status = request.headers.authorization === authorization ? (refusals.shift() ?? 200) : 401;
    if (status === 200) replies.push(text);
    response.writeHead(status, status === 429 ? { "retry-after": "1" } : {}).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  async function deliver(body: string): Promise<void> {
    const request = { method: "POST", headers: { authorization }, body };
    const attempt = () => fetch(`${gatewayUrl()}/helpdesk/default`, request).catch(() => undefined);
    while (server.listening && !(await attempt())?.ok) await sleep(20);
  }

  return {
    settings: { token: TOKEN, replyUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}` },
    write: (text) => void deliver((last = JSON.stringify({ id: randomUUID(), customer: "c1", text }))),
    redeliver: () => deliver(last),
    replies: () => replies,
    limitNextSend: () => (refusals.push(429), 1000),
    refuseNextSend: () => refusals.push(404),
    close: () => server.close().closeAllConnections(),
  };
}

const checks = contractChecks({
  definition: helpdesk,
  startPeer,
  cannot: { reconnect: "a webhook has no connection to break", badCredentials: "only a send shows the token" },
});

it.for(checks)("$name", async (check, { skip }) => {
  if (check.skip) skip(check.skip);
  await expect(check.run()).resolves.toBeUndefined();
});
