import { describe, expect, it, onTestFinished } from "vitest";
import { slack } from "../../../channels/slack/definition.ts";
import { OPEN, startGateway } from "../../support/harness.ts";
import { signedRequest } from "../../support/peers/slack-events.ts";
import { ANA, SECRETS, startSlack } from "../../support/peers/slack.ts";
import { servePort } from "../../support/server.ts";
import { connected, failureOf, listen, openAccount, setUp } from "./harness.ts";

describe("Socket Mode", () => {
  it("leaves an event unacknowledged when it cannot be stored", async () => {
    const { api, adapter, warnings } = await setUp();
    const link = await connected(adapter, {
      beforeStore: ([{ Body }]) => Body === "one" && Promise.reject(new Error("full")),
    });
    api.dm(ANA, "one");
    api.dm(ANA, "two");
    await expect.poll(() => [link.bodies(), api.events.unacknowledged()]).toEqual([["two"], 1]);
    expect(warnings).toEqual([expect.stringContaining("Slack will send it again")]);
  });

  it("leaves the reconnect to the gateway when Slack asks for a new connection", async () => {
    const { api, adapter } = await setUp();
    const link = await connected(adapter);
    api.events.askToRefresh();
    await link.ended;
    expect(api.callsOf("apps.connections.open")).toHaveLength(1);
  });

  it("names the app token when it lacks its scope", async () => {
    const { api, adapter } = await setUp();
    api.fail("apps.connections.open", { answer: { error: "missing_scope", needed: "connections:write" } });
    expect(await failureOf(listen(adapter).ended)).toMatchObject({
      failure: "auth",
      message: expect.stringContaining("Check appToken"),
    });
  });

  it("takes both tokens and the API from the environment", async () => {
    const { api } = await setUp();
    const env = {
      SLACK_BOT_TOKEN: SECRETS.botToken,
      SLACK_APP_TOKEN: SECRETS.appToken,
      SLACK_API_URL: `${api.url}/api/`,
    };
    await connected((await openAccount(slack, {}, env)).adapter);
    expect([slack.configuredBy(env), slack.configuredBy({ SLACK_BOT_TOKEN: "x" })]).toEqual([true, false]);
  });

  it.each([
    [{ botToken: "x" }, "set appToken"],
    [{ botToken: "x", mode: "http" }, "set signingSecret"],
    [{ ...SECRETS, apiRoot: "http://slack.invalid" }, "apiRoot must be a URL with TLS"],
  ])("does not open with %j", async (settings, complaint) => {
    await expect(openAccount(slack, settings)).rejects.toThrow(complaint);
  });
});

describe("events over HTTP", () => {
  async function start() {
    const api = await startSlack();
    onTestFinished(api.close);
    const block = { ...OPEN, ...api.settings, mode: "http", webhookPath: "/from-slack" };
    const h = await startGateway({ channels: { slack: block } }, { channels: [{ id: "slack", definition: slack }] });
    const { url } = await servePort(h.gateway);
    await expect.poll(() => h.gateway.webhooks.has("/from-slack")).toBe(true);
    const body = JSON.stringify({ type: "event_callback", event: api.record("D0ANA", ANA, "héllo") }, null, 1);
    return { h, body, post: (request) => fetch(`${url}/from-slack`, request) };
  }
  const { signingSecret } = SECRETS;

  it("answer Slack's check of the URL", async () => {
    const { post } = await start();
    const response = await post(
      signedRequest(signingSecret, JSON.stringify({ type: "url_verification", challenge: "abc" })),
    );
    expect(await response.json()).toEqual({ challenge: "abc" });
  });

  it("are stored by the time they are answered", async () => {
    const { h, body, post } = await start();
    expect([(await post(signedRequest(signingSecret, body))).status, h.fates().length]).toEqual([200, 1]);
  });

  it.each([
    ["no signature", (body) => ({ method: "POST", body })],
    ["another secret", (body) => signedRequest("another", body)],
    ["a changed body", (body) => ({ ...signedRequest(signingSecret, body), body: `${body} ` })],
    ["an old timestamp", (body) => signedRequest(signingSecret, body, Math.floor(Date.now() / 1000) - 400)],
    ["a timestamp that is no number", (body) => signedRequest(signingSecret, body, "now")],
  ])("are refused with %s", async (_, request) => {
    const { h, body, post } = await start();
    expect([(await post(request(body))).status, h.fates()]).toEqual([401, []]);
  });
});
