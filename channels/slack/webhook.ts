import { createHmac, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { z } from "zod";
import type { Link, WebhookRequest } from "../contract.ts";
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

/** Receives the Events API on the gateway's port until the link aborts. */
export async function receiveOverHttp(path: string, secret: string, link: Link, receive: Receiver): Promise<void> {
  link.signal.throwIfAborted();
  link.serve(path, async (request) => {
    if (!isSigned(request, secret)) return unauthorised();
    const body = request.json();
    const { data: check } = urlCheck.safeParse(body);
    if (check) return Response.json({ challenge: check.challenge });
    await receive(body);
    return new Response();
  });
  link.ready();
  await once(link.signal, "abort");
}
