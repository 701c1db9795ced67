import { describe, expect, it } from "vitest";
import { checkers } from "./checkers/index.ts";
import { pdfRules } from "./checkers/pdfs.ts";
import { catalogOf, image, KEY, modelOf, OK, pdf, requestOf, sse, startProvider, stubFetch, user } from "./support.ts";

const WORDS = "the words of the PDF";
const holds = ({ body }, part) => JSON.stringify(body).includes(part.pdf?.file.data ?? part.data ?? part);

async function sent(ref, api, parts, settings = {}) {
  const [host] = ref.split("/");
  const model = catalogOf({ models: { providers: { [host]: { apiKey: KEY, ...settings } } } }).resolve(ref);
  const requests = stubFetch(OK[api]);
  await model.call(requestOf({ messages: [user("read this", ...parts)] }));
  expect(checkers[api](requests.at(-1).body, { host, model: model.id })).toEqual([]);
  return requests.at(-1);
}

it.each([
  ["anthropic/claude-haiku-4-5", "anthropic-messages", true],
  ["openai/gpt-6.1-sol", "openai-responses", true],
  ["openai/gpt-6.1-sol", "openai-completions", true, { api: "openai-completions" }],
  ["google/gemini-2.5-flash", "google-generative-ai", true],
  ["openrouter/anthropic/claude-haiku-4.5", "openai-completions", true],
  ["openrouter/acme/m1", "openai-completions", true, { models: [{ id: "acme/m1", input: ["text", "pdf"] }] }],
  ["openrouter/acme/m1", "openai-completions", false],
  ["openai/gpt-4", "openai-responses", false],
  ["openai/gpt-6.1-sol", "openai-responses", false, { models: [{ id: "gpt-6.1-sol", input: ["text", "image"] }] }],
  ["minimax/MiniMax-M3", "anthropic-messages", false],
  ["xai/grok-4.3", "openai-responses", false],
  ["mistral/mistral-medium-latest", "openai-completions", false],
  ["ollama/gemma", "ollama", false, { models: [{ id: "gemma", input: ["text", "pdf"] }] }],
])("%s over %s is sent the file: %s, and otherwise the text", async (ref, api, takesIt, settings) => {
  const request = await sent(ref, api, [pdf(3)], settings);
  expect([holds(request, pdf(3)), holds(request, WORDS), holds(request, "a.pdf")]).toEqual([takesIt, !takesIt, true]);
});

it("OpenRouter is told to give a PDF to the model itself, not to an OCR service", async () => {
  const { body } = await sent("openrouter/anthropic/claude-haiku-4.5", "openai-completions", [pdf(1)]);
  expect(body.plugins).toEqual([{ id: "file-parser", pdf: { engine: "native" } }]);
});

it.each([
  ["anthropic/claude-haiku-4-5", "anthropic-messages", false],
  ["google/gemini-2.5-flash", "google-generative-ai", true],
])("%s is sent the newest files that are within its limit of pages", async (ref, api, takesBoth) => {
  const [older, newer] = [pdf(60, "older"), pdf(41, "newer")];
  const request = await sent(ref, api, [older, newer]);
  expect([holds(request, older), holds(request, "> older"), holds(request, newer)]).toEqual([
    takesBoth,
    !takesBoth,
    true,
  ]);
});

it("a file that is too large for the request goes as text, and costs no image", async () => {
  const large = pdf(1);
  large.pdf.file.data = btoa(atob(large.pdf.file.data).padEnd(12_000_000));
  const request = await sent("google/gemini-2.5-flash", "google-generative-ai", [image, large]);
  expect([holds(request, WORDS), holds(request, image)]).toEqual([true, true]);
});

describe("a provider that refuses a file", () => {
  async function refusing(status, message, bad) {
    const { url, requests } = await startProvider((response, request) => {
      if (holds(request, bad)) response.writeHead(status).end(JSON.stringify({ error: { message } }));
      else response.end(sse(OK["openai-completions"]));
    });
    const model = modelOf({ baseUrl: url, models: [{ id: "m", input: ["text", "image", "pdf"] }] });
    const warnings = [];
    const ask = (...parts) =>
      model.call(requestOf({ messages: [user(...parts)], onWarning: (line) => warnings.push(line) }));
    return { ask, requests, warnings };
  }

  it.each([
    [400, "Could not process PDF"],
    [400, "The document has no pages."],
    [400, "Bad request"],
    [400, "Invalid content type. image_url is only supported by certain models."],
    [400, "prompt is too long: 210000 tokens > 200000 maximum"],
    [413, "request_too_large"],
    [500, "unsupported content[].type"],
  ])("with %i %s is given its text from then on, and still other files", async (status, message) => {
    const [bad, good] = [pdf(1), pdf(1, "another")];
    const { ask, requests, warnings } = await refusing(status, message, bad);
    await ask(bad, image);
    await ask(bad, image, good);
    expect(requests.map((request) => [bad, WORDS, image, good].map((part) => holds(request, part)))).toEqual([
      [true, false, true, false],
      [false, true, true, false],
      [false, true, true, true],
    ]);
    expect(warnings).toEqual([expect.stringContaining("refused a request that held a PDF")]);
  });

  it("is given the pictures of a scan in its place", async () => {
    const scan = pdf(1);
    scan.pdf.pictures = [image];
    const { ask, requests } = await refusing(400, "Could not process PDF", scan);
    await ask(scan);
    expect(requests.map((request) => holds(request, image))).toEqual([false, true]);
  });

  it("for a reason of its own is not asked again without it", async () => {
    const { ask, requests } = await refusing(500, "Internal error", pdf(1));
    await expect(ask(pdf(1))).rejects.toMatchObject({ failure: "transient" });
    expect(requests).toHaveLength(1);
  });
});

it("the checkers find fault with too many pages, encryption and what is no PDF", () => {
  const { data } = pdf(60).pdf.file;
  const files = [data, btoa(`${atob(data)}/Encrypt`), image.data].map((each) => ({
    declared: "application/pdf",
    data: each,
  }));
  expect([...pdfRules(files, { maxPages: 100 })]).toEqual([
    "PDF 1: encrypted",
    "PDF 2: not the base64 of a PDF",
    "120 pages of PDF, but at most 100 are taken",
  ]);
});
