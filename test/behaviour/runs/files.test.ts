import { randomBytes } from "node:crypto";
import sharp from "sharp";
import { expect, it, vi } from "vitest";
import { startGateway } from "../../support/harness.ts";
import { calling, createTool } from "../../support/tools.ts";

const imagesIn = ({ messages }) => messages.flatMap(({ content }) => content).filter(({ type }) => type === "image");
const noise = (side) =>
  sharp(randomBytes(side * side * 3), { raw: { width: side, height: side, channels: 3 } })
    .png()
    .toBuffer();

function sendPhoto(h, bytes) {
  h.channel.files.set("photo", bytes);
  return h.dm("look", { attachments: [{ ref: "photo", kind: "image", mimeType: "image/png" }] });
}

/** The virtual clock does not wait for an image to be scaled. */
const answered = (h, message) =>
  vi.waitFor(() => h.settle().then(() => expect(h.fate(message)).toBe("answered")), { timeout: 10_000 });

it.each(["person", "tool"])("a large image from a %s is shown whole, and in later turns small", async (from) => {
  const bytes = await noise(300);
  const image = { type: "image", data: bytes.toString("base64"), mimeType: "image/png" };
  const h = await startGateway({}, { tools: [createTool("camera", { output: { content: [image] } })] });
  if (from === "tool") h.model.queue(calling("camera"));
  await answered(h, await (from === "tool" ? h.dm("take one") : sendPhoto(h, bytes)));
  const first = h.model.requests.at(-1);
  await h.restart();
  await h.dm("and the colour?");
  expect(imagesIn(first)).toEqual([image]);
  const [{ data, ...small }] = imagesIn(h.model.requests.at(-1));
  expect(small).toEqual({ type: "image", mimeType: "image/jpeg" });
  expect(await sharp(Buffer.from(data, "base64")).metadata()).toMatchObject({ format: "jpeg", width: 300 });
});

it("an adapter and a model keep the files that they were given", async () => {
  const media = ["one", "two"].map((text) => ({ kind: "audio", mimeType: "audio/ogg", data: btoa(text) }));
  const image = { type: "image", data: btoa("pixels"), mimeType: "image/png" };
  const h = await startGateway({}, { tools: [createTool("speak", { output: { content: [image], media } })] });
  h.model.queue(calling("speak"), "");
  await h.dm("say it");
  await h.gateway.close();
  expect([h.channel.sent.map((send) => send.media), imagesIn(h.model.requests[1])]).toEqual([media, [image]]);
});

it("a lost file costs only its image", async () => {
  const h = await startGateway();
  await sendPhoto(h, await noise(8));
  h.store().db.run("DELETE FROM files");
  expect(h.fate(await h.dm("hello"))).toBe("answered");
  expect(h.model.requests[1].messages[0].content[1].text).toContain("its stored file cannot be read");
  expect(h.logs.map(({ msg }) => msg)).toContainEqual(expect.stringContaining("an image is left out"));
});

it("of many read-only calls, 16 at a time have a result that is not yet stored", async () => {
  const tool = createTool("camera", { effect: "readOnly" });
  const { execute } = tool;
  const unstored = [];
  tool.execute = (...given) => {
    unstored.push(tool.calls.length + 1 - h.transcript().filter(({ role }) => role === "toolResult").length);
    return execute(...given);
  };
  const h = await startGateway({}, { tools: [tool] });
  h.model.queue(calling(...Array(60).fill("camera")));
  const message = await h.dm("take many");
  expect([h.fate(message), unstored.length, Math.max(...unstored)]).toEqual(["answered", 60, 16]);
});
