import type { LanguageModelV3, LanguageModelV3CallOptions } from "@ai-sdk/provider";
import type { LeanRequest } from "../../../../channels/shared/lean-fetch.ts";
import type { ApiCall, TakePart } from "./api.ts";
import { notAnAnswer, send } from "./http.ts";
import { sdkPrompt } from "./sdk-prompt.ts";

const HEAD_LENGTH = 4000;
const EVENT_LINE = /^(?:data|event|id|retry)?:/m;

type Options = Partial<LanguageModelV3CallOptions> & {
  strictTools?: boolean;
  /** Is shown the start of the body, each time that more of it has come. */
  onHead?: (head: string) => void;
};

/** Makes a call through one of the AI SDK's providers. */
export async function streamWithSdk(
  call: ApiCall,
  take: TakePart,
  createModel: (settings: { apiKey: string; fetch: typeof fetch }) => LanguageModelV3,
  { strictTools, onHead, prompt = sdkPrompt(call), ...options }: Options,
): Promise<void> {
  let head = "";
  async function* watched(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const bytes of body) {
      call.heard();
      if (head.length < HEAD_LENGTH) {
        head += bytes.toString();
        onHead?.(head);
      }
      yield bytes;
    }
    // The SDKs read a body with no events in it as an answer that was cut off.
    if (head.trim() !== "" && !EVENT_LINE.test(head)) refusal = notAnAnswer(head);
  }
  let refusal: object | undefined;
  const watchedFetch = async (url: string, request: LeanRequest): Promise<object> => {
    const response = await send(url, request);
    if (!response.ok) return response;
    const { ok, status, statusText, headers, incoming } = response;
    return { ok, status, statusText, headers, body: ReadableStream.from(watched(incoming)) };
  };
  // Given no key at all, an SDK looks for one in the process's environment. The real one is sent as a header.
  const model = createModel({ apiKey: "", fetch: watchedFetch as unknown as typeof fetch });
  const tools = call.tools.map(
    ({ name, description, inputSchema }) =>
      ({ type: "function", name, description, inputSchema, strict: strictTools }) as const,
  );
  const { stream } = await model.doStream({
    ...options,
    prompt,
    tools,
    headers: call.headers,
    abortSignal: call.signal,
  });
  for await (const part of stream) take(part);
  if (refusal) throw refusal;
}
