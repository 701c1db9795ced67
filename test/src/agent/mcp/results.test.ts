import { expect, test } from "vitest";
import { toToolOutput } from "../../../../src/agent/mcp/results.ts";

test("structured content is details, and also content if the tool wrote no text", () => {
  const text = { type: "text", text: "Two" };
  const structuredContent = { n: 2 };
  expect(toToolOutput({ content: [text], structuredContent })).toEqual({
    content: [text],
    details: { n: 2 },
    isError: false,
  });
  expect(toToolOutput({ content: [], structuredContent }).content).toEqual([{ type: "text", text: '{"n":2}' }]);
});

test("audio and binary resources are media, of which the model is only told", () => {
  const { content, media } = toToolOutput({
    content: [
      { type: "audio", data: "QQ==", mimeType: "audio/ogg" },
      { type: "resource", resource: { uri: "file:///out/a.pdf?v=1", blob: "Qg==", mimeType: "application/pdf" } },
    ],
  });
  expect(media).toEqual([
    { kind: "audio", mimeType: "audio/ogg", data: "QQ==" },
    { kind: "document", mimeType: "application/pdf", data: "Qg==", fileName: "a.pdf" },
  ]);
  expect(content.map(({ text }) => text)).toEqual([
    expect.stringMatching(/audio\/ogg/),
    expect.stringMatching(/a\.pdf/),
  ]);
});

test("text resources and links are content", () => {
  const { content } = toToolOutput({
    content: [
      { type: "resource", resource: { uri: "notes://1", text: "Buy rope" } },
      { type: "resource_link", uri: "notes://2", name: "Second" },
    ],
  });
  expect(content.map(({ text }) => text)).toEqual(["[Resource: notes://1]\nBuy rope", "[Link: Second, notes://2]"]);
});
