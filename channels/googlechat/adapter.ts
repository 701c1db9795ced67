import type { AccountContext, ChannelAdapter, Link, WebhookRequest } from "../contract.ts";
import { routeOf } from "../shared/proxy/route.ts";
import { parseSettings } from "../shared/settings.ts";
import { readOrRefuse } from "../shared/unreadable.ts";
import { holdWebhook, unauthorised } from "../shared/webhook.ts";
import { ChatApi } from "./api.ts";
import { serviceAccountOf } from "./auth.ts";
import { EarlierMessages } from "./earlier.ts";
import { toInbound } from "./inbound.ts";
import { googleChatSettings, WEBHOOK_PATH } from "./settings.ts";
import { createVerifier } from "./verify.ts";

/** Anyone can send requests, so only the first few different reasons for a refusal are worth a warning. */
const WARNINGS = 5;

export async function openGoogleChat(account: AccountContext): Promise<ChannelAdapter> {
  const settings = parseSettings("Google Chat", googleChatSettings, account);
  const route = await routeOf(account);
  const { email, token, readingToken } = await serviceAccountOf(account, settings, route);
  const verify = createVerifier(settings, route);
  const api = new ChatApi(token, route, settings.apiRoot);
  const reader = settings.readSpaceMessages ? new ChatApi(readingToken, route, settings.apiRoot) : undefined;
  const earlier = new EarlierMessages(reader, settings.botUser);
  const path = settings.webhookPath ?? WEBHOOK_PATH;
  const reported = new Set<string>();

  /** Chat tells its users only that the app is not responding, so the log is the one place that shows why. */
  function refuse(reason: string): Response {
    if (reported.size < WARNINGS && !reported.has(reason)) {
      reported.add(reason);
      account.log.warn(`Refused a request to ${path}: ${reason}. If it was for this account, check its audience`);
    }
    return unauthorised();
  }

  async function handle(link: Link, request: WebhookRequest): Promise<Response> {
    // An add-on's body has the same token as `systemIdToken`, but Google puts it in the header of every request.
    const refusal = await verify(request.headers.get("authorization"));
    if (refusal !== undefined) return refuse(refusal);
    const event = request.json();
    const surroundings = { ...settings, accountId: account.accountId, link };
    const message = readOrRefuse("googlechat", account, () => toInbound(event, surroundings));
    if (message) await link.receive([await earlier.addTo(message, link)]);
    // Anything but an empty object would be posted as the app's answer.
    return Response.json({});
  }

  return {
    listensAnywhere: true,
    listen: (link) =>
      holdWebhook(link, account.log, { path, handle: (request) => handle(link, request), check: token }),
    identify: () => token().then(() => email),
    send: (request) => api.send(request),
    edit: (request) => api.edit(request),
    delete: (request) => api.delete(request),
    locate: (request) => api.locate(request),
    download: ({ ref }, signal) => api.download(ref, signal),
    ...(settings.typingIndicator !== "none" && { placeholder: "Typing…" }),
  };
}
