import { z } from "zod";
import { ChannelError, UnansweredError } from "../contract.ts";
import { readBounded } from "../shared/download.ts";
import { noAnswer, request, statusError } from "../shared/http.ts";
import { UntrustedIdentity } from "./trust.ts";

/** The largest attachment that is downloaded, in base64, plus a margin. */
const LARGEST_ANSWER_BYTES = 28 * 1024 * 1024;
const IO_ERROR = -3;
const UNTRUSTED_KEY = -4;
const RATE_LIMIT = -5;
const INTERNAL_ERROR = -32_603;

/** How a send went for each recipient. */
const outcomes = z.array(z.looseObject({ type: z.string(), retryAfterSeconds: z.number().nullish() })).default([]);

const answer = z.object({
  result: z.union([z.looseObject({ results: outcomes }), z.array(z.unknown())]).nullish(),
  error: z
    .object({
      code: z.number(),
      message: z.string(),
      data: z
        .object({ response: z.object({ results: outcomes }) })
        .optional()
        .catch(undefined),
    })
    .nullish(),
});

type Answer = z.output<typeof answer>;

/** The failure of a send that reached nobody. */
function undelivered(results: z.output<typeof outcomes>): ChannelError | undefined {
  const outcome = (wanted: string): (typeof results)[number] | undefined => results.find(({ type }) => type === wanted);
  if (results.length === 0 || outcome("SUCCESS")) return undefined;
  // A timeout is reported the same way, and then Signal may have the message.
  if (outcome("NETWORK_FAILURE")) return new UnansweredError("Signal did not confirm the message (NETWORK_FAILURE)");
  const limited = outcome("RATE_LIMIT_FAILURE");
  const message = `Signal did not take the message (${(limited ?? results[0])?.type})`;
  if (!limited && outcome("IDENTITY_FAILURE")) return new UntrustedIdentity(message);
  const waitMs = limited?.retryAfterSeconds ? limited.retryAfterSeconds * 1000 : undefined;
  return new ChannelError(limited ? "transient" : "permanent", message, waitMs);
}

function refusal(method: string, { code, message }: NonNullable<Answer["error"]>): ChannelError {
  const text = `signal-cli failed at ${method} (${code}: ${message})`;
  if (code === UNTRUSTED_KEY) return new UntrustedIdentity(text);
  // A file that it will never take has the same code as a connection that broke halfway.
  if (message.includes("AttachmentInvalidException")) return new ChannelError("permanent", text);
  if (code === IO_ERROR || code === INTERNAL_ERROR) return new UnansweredError(text);
  return new ChannelError(code === RATE_LIMIT ? "transient" : "permanent", text);
}

async function read(response: Response, method: string): Promise<Answer> {
  try {
    const bytes = response.body ? await readBounded(response.body, LARGEST_ANSWER_BYTES) : "";
    if (bytes !== undefined) return answer.parse(JSON.parse(bytes.toString()));
  } catch (error) {
    throw noAnswer(`signal-cli's ${method}`, error);
  }
  throw new ChannelError("permanent", `signal-cli's answer to ${method} is too large`);
}

/** One JSON-RPC call to `signal-cli daemon --http`. */
export async function call(url: string, method: string, params: object, signal: AbortSignal): Promise<unknown> {
  const response = await request(`signal-cli's ${method}`, `${url}/api/v1/rpc`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
    signal,
  });
  if (!response.ok) {
    await response.body?.cancel();
    throw statusError(response, `signal-cli refused ${method} (${response.status})`);
  }
  const { result, error } = await read(response, method);
  // Older releases report a send that reached nobody as a result, and newer ones as an error.
  const results = Array.isArray(result) ? [] : result?.results;
  const failure = undelivered(error?.data?.response.results ?? results ?? []) ?? (error && refusal(method, error));
  if (failure) throw failure;
  return result;
}
