import { expect, it } from "vitest";
import { startGateway } from "../../support/harness.ts";
import { servePort } from "../../support/server.ts";
import { calling, createTool } from "../../support/tools.ts";

const KEY = "agent:main:test:direct:1";
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>';

async function start() {
  const media = [{ kind: "image", mimeType: "image/svg+xml", fileName: 'a"\n\ud800.svg', data: btoa(SVG) }];
  const tools = [createTool("draw", { output: { media } })];
  const h = await startGateway({ session: { dmScope: "per-channel-peer" } }, { tools });
  h.model.queue(calling("draw"));
  await h.dm("draw");
  const { connect, request } = await servePort(h.gateway);
  const client = await connect();
  const { entries } = await client.call("chat.history", { sessionKey: KEY });
  const entry = entries.find(({ files }) => files);
  const pathOf = (changes) =>
    `/api/file?${new URLSearchParams({ sessionKey: KEY, entryId: entry.id, index: 0, ...changes })}`;
  return { h, client, request, entries, entry, pathOf };
}

it("gives a file only for the secret, and never as something that a browser runs", async () => {
  const { request, entry, pathOf } = await start();
  expect(entry.files).toEqual([{ kind: "image", mimeType: "image/svg+xml", fileName: expect.any(String) }]);
  expect((await request(pathOf(), { headers: {} })).status).toBe(401);
  expect(await request(pathOf())).toMatchObject({
    text: SVG,
    headers: {
      "content-type": "application/octet-stream",
      "content-disposition": "attachment; filename*=UTF-8''a%22%0A%EF%BF%BD.svg",
      "content-security-policy": "default-src 'none'; sandbox",
      "x-content-type-options": "nosniff",
      "cache-control": "no-store",
    },
  });
});

it("gives neither a file nor a message's text through another session, nor what is not there", async () => {
  const { h, client, request, entries, pathOf } = await start();
  await h.dm("hello", { from: "2" });
  const sessionKey = "agent:main:test:direct:2";
  for (const changes of [{ sessionKey }, { index: 1 }, { index: -1 }, { entryId: 0 }, { entryId: "x" }])
    expect((await request(pathOf(changes))).status, JSON.stringify(changes)).toBe(400);
  const runId = entries[0].said[0].messageId;
  expect(await client.call("chat.text", { sessionKey: KEY, runId })).toEqual({ sessionKey: KEY, text: "draw" });
  expect(await client.call("chat.text", { sessionKey, runId })).toMatchObject({ error: { code: "invalid" } });
});
