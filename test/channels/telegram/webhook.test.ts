import { expect, test } from "vitest";
import { createHold } from "../../support/fake-model.ts";
import { freePort } from "../../support/ports.ts";
import { ana, failureOf, listen, setUp } from "./harness.ts";

const SECRET = "s3cret-value";
const HEADER = "x-telegram-bot-api-secret-token";
const webhookUrl = "https://bot.example/telegram-webhook";

async function startWebhook(options, settings) {
  const webhookPort = await freePort();
  const { api, adapter } = await setUp({ webhookUrl, webhookSecret: SECRET, webhookPort, ...settings });
  const gateway = listen(adapter, options);
  await expect.poll(() => gateway.signsOfLife).toBe(1);
  const body = JSON.stringify(api.dm(ana, "hello").update);
  async function post({ path = "/telegram-webhook", ...init } = {}) {
    const request = { method: "POST", headers: { [HEADER]: SECRET, connection: "close" }, body, ...init };
    return (await fetch(`http://127.0.0.1:${webhookPort}${path}`, request)).status;
  }
  return { api, adapter, gateway, post, webhookPort };
}

test("the webhook is registered with its secret, keeps pending updates, and nothing polls", async () => {
  const { api, adapter, gateway } = await startWebhook();
  const allowed_updates = ["message", "edited_message", "message_reaction", "callback_query"];
  expect(api.webhook()).toEqual({ url: webhookUrl, secret_token: SECRET, allowed_updates });
  expect([api.callsOf("getUpdates"), adapter.stallMs, gateway.isReady]).toEqual([[], undefined, true]);
});

test("200 comes only after the update is stored", async () => {
  const disk = createHold();
  const events = [];
  const beforeStore = () => (events.push("writing"), disk.promise);
  const { gateway, post } = await startWebhook({ beforeStore });
  const answered = post().then((status) => events.push(status));
  await expect.poll(() => events).toEqual(["writing"]);
  // A whole round trip, in which an early answer would have arrived.
  await post({ path: "/elsewhere" });
  events.push("written");
  disk.release();
  await answered;
  expect([events, gateway.bodies()]).toEqual([["writing", "written", 200], ["hello"]]);
});

test("a failed write gets a 503, and the retry is stored", async () => {
  const writes = [() => Promise.reject(new Error("disk full"))];
  const { gateway, post } = await startWebhook({ beforeStore: () => writes.shift()?.() });
  expect([await post(), await post()]).toEqual([503, 200]);
  expect(gateway.bodies()).toEqual(["hello"]);
});

test.each([
  ["no secret", { headers: {} }, 401],
  ["a wrong secret", { headers: { [HEADER]: "s3cret-valuf" } }, 401],
  ["half the secret", { headers: { [HEADER]: "s3cret" } }, 401],
  ["no secret and no JSON", { headers: {}, body: "{" }, 401],
  ["another path", { path: "/" }, 404],
  ["another method", { method: "GET", body: undefined }, 405],
  ["broken JSON", { body: "{" }, 400],
  ["JSON that is no update", { body: "null" }, 400],
  ["too large a body", { body: " ".repeat(1024 * 1024 + 1) }, 413],
])("a request with %s stores nothing and harms nothing", async (_, request, status) => {
  const { gateway, post } = await startWebhook();
  expect([await post(request), gateway.bodies()]).toEqual([status, []]);
  expect(await post()).toBe(200);
});

test("an unreadable message is handed over as such, and acknowledged", async () => {
  const { gateway, post } = await startWebhook();
  const status = await post({ body: '{"update_id":1,"message":{"text":"no chat"}}' });
  expect([status, gateway.bodies()]).toEqual([200, [undefined]]);
});

test("webhookPath moves the endpoint", async () => {
  const { post } = await startWebhook({}, { webhookPath: "/hook" });
  expect([await post(), await post({ path: "/hook?from=proxy" })]).toEqual([404, 200]);
});

test("stopping frees the port for the next connection and leaves the webhook registered", async () => {
  const { api, adapter, gateway, post } = await startWebhook();
  await gateway.stop();
  expect(api.webhook()).toBeDefined();
  const next = listen(adapter);
  await expect.poll(() => next.signsOfLife).toBe(1);
  expect([await post(), next.bodies()]).toEqual([200, ["hello"]]);
});

test("a port in use is named before Telegram is pointed at it", async () => {
  const { webhookPort } = await startWebhook();
  const { api, adapter } = await setUp({ webhookUrl, webhookSecret: SECRET, webhookPort });
  expect((await failureOf(listen(adapter).ended)).message).toMatch(/EADDRINUSE.*webhookPort/);
  expect(api.webhook()).toBeUndefined();
});

test.each([undefined, "", "has spaces"])("the secret %j is refused", async (webhookSecret) => {
  const error = await failureOf(setUp({ webhookUrl, webhookSecret }));
  expect(error).toMatchObject({ failure: "auth", message: expect.stringContaining("webhookSecret") });
});

test("an edit back to the first wording counts, since another gateway may have taken the one between", async () => {
  const { api, gateway, post } = await startWebhook();
  const { update, message } = api.dm(ana, "Monday");
  await post({ body: JSON.stringify(update) });
  api.edit(message, "Tuesday");
  await post({ body: JSON.stringify(api.edit(message, "Monday")) });
  expect(gateway.received).toMatchObject([{ Body: "Monday" }, { type: "edit", Body: "Monday" }]);
});
