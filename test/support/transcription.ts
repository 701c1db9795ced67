import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A transcription service that hears a file's own bytes as its words. `answer` may give a response, or wait. */
export async function startTranscription() {
  const service = { requests: [], answer() {} };
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const form = await new Response(await buffer(request), { headers }).formData();
    const { file, ...fields } = Object.fromEntries(form);
    const text = await file.text();
    service.requests.push({ url, headers, fields, text, fileName: file.name });
    const { status = 200, body = JSON.stringify({ text }), ...others } = (await service.answer(text, url)) ?? {};
    response.writeHead(status, others.headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => (server.closeAllConnections(), void server.close()));
  return Object.assign(service, { baseUrl: `http://127.0.0.1:${server.address().port}/v1` });
}
