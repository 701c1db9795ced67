import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { ChannelError, secret, UnansweredError } from "chartroom";
import { z } from "zod";

const settings = z.object({ token: secret.min(1), replyUrl: z.url() });
const event = z.object({ id: z.string().min(1), customer: z.string().min(1), text: z.string() });

/** @param {string} text */
const digest = (text) => createHash("sha256").update(text).digest();

/** @param {Response} response */
function failureOf({ status, headers }) {
  const kind = status === 401 ? "auth" : status === 429 || status >= 500 ? "transient" : "permanent";
  const waitMs = Number(headers.get("retry-after")) * 1000 || undefined;
  return new ChannelError(kind, `The help desk answered ${status}`, waitMs);
}

/**
 * A help desk that posts each customer's message to `/helpdesk/<account>` until it gets a 2xx, and takes replies at
 * `replyUrl`. Both sides show the same bearer token.
 * @type {import("chartroom").ChannelDefinition}
 */
export const helpdesk = {
  id: "helpdesk",
  // Partial, since a key may be set on the channel or on each of its accounts.
  settings: settings.partial(),
  traits: { parsesMarkdown: false, textLimit: { default: 2000, max: 2000 } },

  async open({ accountId, settings: given }) {
    const { data } = settings.safeParse(given);
    if (!data) throw new ChannelError("auth", "Set channels.helpdesk.token and channels.helpdesk.replyUrl");
    const authorization = `Bearer ${data.token}`;

    return {
      async listen(link) {
        link.serve(`/helpdesk/${accountId}`, async (request) => {
          const shown = request.headers.get("authorization") ?? "";
          if (!timingSafeEqual(digest(shown), digest(authorization))) return new Response(null, { status: 401 });
          const { id, customer, text } = event.parse(request.json());
          const [peer, sender] = [/** @type {const} */ ({ kind: "direct", id: customer }), { id: customer }];
          // Once this resolves the message is on disk, and only then is the help desk told.
          await link.receive([{ channel: "helpdesk", accountId, id, peer, sender, Body: text }]);
          return new Response(null, { status: 204 });
        });
        link.ready();
        await once(link.signal, "abort");
      },

      async send({ to, content, media, idempotencyKey, signal }) {
        if (media) throw new ChannelError("permanent", "The help desk takes no files");
        const headers = { authorization, "content-type": "application/json", "idempotency-key": idempotencyKey };
        const body = JSON.stringify({ customer: to, text: content.text });
        const response = await fetch(data.replyUrl, { method: "POST", headers, body, signal }).catch(() => {
          throw new UnansweredError("The help desk did not answer");
        });
        await response.body?.cancel();
        if (!response.ok) throw failureOf(response);
        return {};
      },
    };
  },
};

/** With this, a config can also name the file in `plugins.modules`. */
export default { channels: [helpdesk] };
