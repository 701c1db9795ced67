import type { AccountContext, Link } from "../contract.ts";
import { unreadable } from "../shared/unreadable.ts";
import { aboutMessage, messageCallback } from "./events.ts";
import { type Reader, toInbound } from "./inbound.ts";

/** Takes the body of an event. It resolves once the event may be acknowledged. */
export type Receiver = (body: unknown) => Promise<void>;

/** Look-ups run side by side and commits are shared, but messages are handed over in the order that they came. */
export function receiverFor(link: Link, account: AccountContext, reader: Reader): Receiver {
  let handedOver: Promise<unknown> = Promise.resolve();
  return async (body) => {
    link.alive();
    const event = aboutMessage.safeParse(body).data?.event;
    if (!event) return;
    const { data: callback, error } = messageCallback.safeParse(body);
    if (!callback) return link.receive([unreadable("slack", account, error, { id: event.ts, chat: event.channel })]);
    const handing = Promise.all([toInbound(callback, reader), handedOver]).then(([message]) => ({
      stored: message && link.receive([message]),
    }));
    // One that fails early must not let the next overtake those before it.
    handedOver = Promise.allSettled([handing, handedOver]).then(() => undefined);
    const { stored } = await handing;
    await stored;
  };
}
