import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, globalAgent } from "node:https";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { whatsapp } from "../../../channels/whatsapp/definition.ts";
import { online, textFile } from "../../channels/online.ts";
import { writeCertificate } from "../../support/certificate.ts";
import { ANA, startWhatsApp } from "../../support/peers/whatsapp.ts";
import { scratchDir } from "../../support/scratch.ts";

test.each([
  ["documentMessage", { fileName: "notes.txt" }],
  ["imageMessage", { kind: "image", mimeType: "image/png" }],
])("the file of a %s is uploaded encrypted, and the message holds the key that opens it", async (field, media) => {
  const { peer, sendFile, next, download } = await online(whatsapp, startWhatsApp());
  const { certificate, key } = writeCertificate(scratchDir());
  const host = createServer({ cert: readFileSync(certificate), key: readFileSync(key) }, async (request, response) => {
    peer.files["/upload"] = await buffer(request);
    response.end(JSON.stringify({ url: `${peer.url}/upload` }));
  });
  await once(host.listen(0, "127.0.0.1"), "listening");
  globalAgent.options.ca = readFileSync(certificate);
  onTestFinished(() => (delete globalAgent.options.ca, host.close().closeAllConnections()));
  peer.mediaHost = `127.0.0.1:${host.address().port}`;

  await sendFile(ANA.number, textFile(media));
  expect(peer.files["/upload"].includes("contents")).toBe(false);
  peer.write(peer.sent[0].message);
  const [file] = (await next()).attachments;
  expect([file, await download(file)]).toMatchObject([media, "contents"]);
  expect(peer.sent[0].message[field]).toBeTruthy();
});
