import { once } from "node:events";
import { ChannelError, type ChannelLog, type FileFinder, type Link, type WebhookHandler } from "../contract.ts";

export interface Webhook {
  path: string;
  handle: WebhookHandler;
  findFile?: FileFinder;
  /** A request that shows whether the platform accepts the account's credentials. */
  check(): Promise<unknown>;
}

/**
 * Serves a webhook until the link aborts. The platform may never repeat a request that is turned away, so serving
 * starts before the check, and only refused credentials end it.
 */
export async function holdWebhook(link: Link, log: ChannelLog, webhook: Webhook): Promise<void> {
  link.serve(webhook.path, webhook.handle, webhook.findFile);
  try {
    await webhook.check();
  } catch (error) {
    if (!(error instanceof ChannelError) || error.failure === "auth") throw error;
    if (!link.signal.aborted) log.warn(`The credentials could not be checked: ${error.message}`);
  }
  if (link.signal.aborted) return;
  link.ready();
  link.alive();
  await once(link.signal, "abort");
}

export function unauthorised(): Response {
  return Response.json({ error: "The request is not signed for an account of this gateway." }, { status: 401 });
}
