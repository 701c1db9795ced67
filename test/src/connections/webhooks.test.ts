import { expect, test } from "vitest";
import { MAX_JSON_DEPTH, MAX_REQUEST_BYTES } from "../../../channels/json.ts";
import { line } from "../../../channels/line/definition.ts";
import { Webhooks } from "../../../src/connections/webhooks.ts";
import { started, startGatewayOn } from "../../channels/account.ts";
import { OPEN } from "../../support/harness.ts";
import { startLine } from "../../support/peers/line.ts";
import { SECRET } from "../../support/server.ts";

const PATH = "/line/webhook";

async function setUp(settings) {
  const peer = await started(startLine());
  return { peer, ...(await startGatewayOn(line, { ...OPEN, ...peer.settings, ...settings })) };
}

test("two accounts share a path, and each gets and answers what is signed for it", async () => {
  const [home, work, stranger] = await Promise.all(["h", "w", "s"].map((secret) => started(startLine({ secret }))));
  const accounts = { home: home.settings, work: work.settings };
  const { request, until, fates } = await startGatewayOn(line, { ...OPEN, accounts });
  const post = async (peer, text) => (await request(PATH, peer.webhook(peer.event(text)))).status;

  expect([await post(work, "to work"), await post(stranger, "forged")]).toEqual([200, 401]);
  await until(() => fates()[0] === "answered");
  expect(await post(home, "to home")).toBe(200);
  await until(() => fates()[1] === "answered");
  expect([home.sent, work.sent]).toMatchObject([[{ text: "re: to home" }], [{ text: "re: to work" }]]);
});

test("a public Host reaches a webhook without the gateway's token, and nothing else", async () => {
  const { peer, request, fates } = await setUp();
  const { body, headers: signed } = peer.webhook(peer.event("hello"));
  const headers = { ...signed, host: "chat.example.com" };
  expect((await request(`${PATH}?x=1`, { headers, body })).status).toBe(200);
  expect(fates()).toHaveLength(1);
  for (const path of ["/api/send", `${PATH}/more`, `${PATH}/../../api/send`]) {
    expect((await request(path, { headers, body })).status).toBe(403);
  }
  expect((await request(PATH, { headers })).status).toBe(403);
});

const nested = (depth) => `{"events":[],"x":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;
const padded = (bytes) => '{"events":[]}'.padEnd(bytes);

test.each([
  ["at the size limit", padded(MAX_REQUEST_BYTES), {}, 200, "{}"],
  ["over the size limit", padded(MAX_REQUEST_BYTES + 1), {}, 413, "at most 1048576 bytes"],
  ["chunked and at the limit", padded(MAX_REQUEST_BYTES), { "transfer-encoding": "chunked" }, 200, "{}"],
  ["chunked and over the limit", padded(MAX_REQUEST_BYTES + 1), { "transfer-encoding": "chunked" }, 413, "at most"],
  ["at the depth limit", nested(MAX_JSON_DEPTH), {}, 200, "{}"],
  ["one level too deep", nested(MAX_JSON_DEPTH + 1), {}, 400, "at most 64 levels"],
  ["far too deep", nested(200_000), {}, 400, "at most 64 levels"],
  ["no JSON", "{", {}, 400, "not valid JSON"],
  ["of the wrong shape", '{"events":7}', {}, 400, "events"],
  ["no JSON, and not signed", "{", { "x-line-signature": "" }, 401, "not signed"],
])("a body that is %s", async (_, body, extra, status, text) => {
  const { peer, request } = await setUp();
  const response = await request(PATH, { body, headers: { ...peer.signed(body).headers, ...extra } });
  expect(response).toMatchObject({ status, text: expect.stringContaining(text) });
  expect((await request(PATH, peer.webhook(peer.event("next")))).status).toBe(200);
});

test.each(["/", "/api", "/api/send", "/ws", "/metrics", "/healthz", "/readyz"])(
  "%s cannot be taken",
  async (webhookPath) => {
    const { peer, accounts, request } = await setUp({ webhookPath });
    expect(accounts()).toMatchObject([
      { problem: `The gateway uses ${webhookPath} itself. Choose another webhookPath` },
    ]);
    expect((await request(webhookPath, peer.webhook())).status).toBeGreaterThan(400);
  },
);

test.each(["/apiary", "/ライン", "/a%20b"])("%s can be taken", async (webhookPath) => {
  const { peer, request } = await setUp({ webhookPath });
  expect((await request(new URL(webhookPath, peer.url).pathname, peer.webhook())).status).toBe(200);
});

test("the API, which shares the limit, reads a chunked body too", async () => {
  const { request } = await setUp();
  const headers = { authorization: `Bearer ${SECRET}`, "transfer-encoding": "chunked" };
  expect(await request("/api/send", { headers, body: "{" })).toMatchObject({ status: 400 });
});

test("an account whose credentials were refused acknowledges nothing", async () => {
  const { peer, request, fates } = await setUp({ channelAccessToken: "wrong" });
  expect((await request(PATH, peer.webhook(peer.event("hello")))).status).toBe(503);
  expect(fates()).toEqual([]);
});

test("a connection that has ended serves nothing, and the next takes over", async () => {
  const [webhooks, first] = [new Webhooks(), new AbortController()];
  const answering = (text) => async () => new Response(text);
  webhooks.add(PATH, answering("first"), first.signal);
  first.abort();
  webhooks.add(PATH, answering("too late"), first.signal);
  webhooks.add(PATH, answering("second"), new AbortController().signal);
  expect(await (await webhooks.handle(PATH, {})).text()).toBe("second");
});
