import { createHmac, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { z } from "zod";
import type { Link, WebhookRequest } from "../contract.ts";
import { parseJson } from "../json.ts";
import { unauthorised } from "../shared/webhook.ts";
import type { Receiver } from "./receiver.ts";

/** An older request may be one that was recorded and is being played again. */
const MAX_AGE_SECONDS = 5 * 60;

const urlCheck = z.object({ type: z.literal("url_verification"), challenge: z.string() });

function isSigned({ headers, body }: WebhookRequest, secret: string): boolean {
  const timestamp = headers.get("x-slack-request-timestamp") ?? "";
  const [, signature] = /^v0=([0-9a-f]{64})$/.exec(headers.get("x-slack-signature") ?? "") ?? [];
  const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= MAX_AGE_SECONDS;
  if (signature === undefined || !isFresh) return false;
  const expected = createHmac("sha256", secret).update(`v0:${timestamp}:`).update(body).digest();
  return timingSafeEqual(Buffer.from(signature, "hex"), expected);
}

/** Events come as JSON, a slash command as a form, and a press as JSON in a form's field. */
function payloadOf(request: WebhookRequest): unknown {
  if (!request.headers.get("content-type")?.startsWith("application/x-www-form-urlencoded")) return request.json();
  const form = new URLSearchParams(new TextDecoder().decode(request.body));
  const payload = form.get("payload");
  return payload === null ? Object.fromEntries(form) : parseJson(payload);
}

/** Receives events, presses and slash commands on the gateway's port until the link aborts. */
export async function receiveOverHttp(path: string, secret: string, link: Link, receive: Receiver): Promise<void> {
  link.signal.throwIfAborted();
  link.serve(path, async (request) => {
    if (!isSigned(request, secret)) return unauthorised();
    const body = payloadOf(request);
    const { data: check } = urlCheck.safeParse(body);
    if (check) return Response.json({ challenge: check.challenge });
    const answer = await receive(body);
    return answer ? Response.json(answer) : new Response();
  });
  link.ready();
  await once(link.signal, "abort");
}
