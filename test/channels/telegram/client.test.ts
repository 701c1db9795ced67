import { inspect } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { TOKEN } from "../../support/fake-telegram.ts";
import { sendJson, serve } from "../../support/http.ts";
import { ana, failureOf, listen, openAccount, plain, setUp, signal } from "./harness.ts";

const hello = { to: "11", content: plain("hi"), signal };
const photo = { kind: "image", ref: "f" };

async function adapterAgainst(handler) {
  const server = await serve(handler);
  onTestFinished(server.close);
  return (await openAccount({ botToken: TOKEN, apiRoot: server.url })).adapter;
}

const offeringFile = (download) => (request, response) =>
  request.url.endsWith("/getFile")
    ? sendJson(response, 200, { ok: true, result: { file_path: "f" } })
    : download(response);

const echoing = (quote) => (request, response) =>
  sendJson(response, 400, { ok: false, error_code: 400, description: quote(request.url) });

test.each([
  ["a dropped connection", (_, response) => response.destroy(), "transient"],
  ["a proxy's error page", (request, response) => response.writeHead(502).end(`<p>${request.url}</p>`), "transient"],
  ["an error that quotes the URL", echoing(String), "permanent"],
  ["an error that quotes the URL encoded", echoing(encodeURIComponent), "permanent"],
])("%s shows no token", async (_, handler, failure) => {
  const adapter = await adapterAgainst(handler);
  const attempts = [adapter.send(hello), adapter.download(photo, signal), listen(adapter).ended];
  for (const error of await Promise.all(attempts.map(failureOf))) {
    expect(error).toMatchObject({ name: "ChannelError", failure });
    expect(inspect(error, { depth: null })).not.toContain(TOKEN.split(":")[1]);
  }
});

test.each([
  ["is gone", (response) => response.writeHead(404).end(), "permanent", "404"],
  ["meets a server error", (response) => response.writeHead(503).end(), "transient", "503"],
  ["is cut off", (response) => response.write("half", () => response.destroy()), "transient", "file download"],
  ["passes the limit and goes on", (response) => response.write(Buffer.alloc(21 * 1024 * 1024)), "permanent", "20 MB"],
])("a download that %s", async (_, download, failure, detail) => {
  const adapter = await adapterAgainst(offeringFile(download));
  const error = await failureOf(adapter.download(photo, signal));
  expect(error).toMatchObject({ failure, message: expect.stringContaining(detail) });
});

test("sends in a row share a connection", async () => {
  const { api, adapter } = await setUp();
  api.dm(ana, "hello");
  for (let count = 0; count < 20; count++) await adapter.send(hello);
  expect(new Set(api.calls.map(({ port }) => port)).size).toBeLessThanOrEqual(2);
});

test("a hundred stuck sends do not hold up the next", async () => {
  const { api, adapter } = await setUp();
  api.dm(ana, "hello");
  api.fail("sendMessage", { hang: "before", times: 100 });
  for (let count = 0; count < 100; count++)
    adapter.send({ ...hello, signal: new AbortController().signal }).catch(() => {});
  await expect.poll(() => api.calls).toHaveLength(100);
  expect(await adapter.send(hello)).toEqual({ messageId: "2" });
});
