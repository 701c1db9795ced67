import { type ChannelAdapter, ChannelError, type PlatformRequest, UnansweredError } from "../../channels/contract.ts";
import { accountScope } from "../decisions/scope-keys.ts";
import type { Mail } from "./mail.ts";

/** Shorter than the sender waits, so that no request is made after it has been repeated. */
const REQUEST_LIFE_MS = 20_000;
const UPLOAD_MS = 120_000;
/** The sender cannot see the connection come back, so it asks this often. */
const ASK_AGAIN_MS = 1000;

const OPTIONAL = ["edit", "delete", "typing", "stopTyping", "react", "markRead", "removeButtons", "locate"] as const;

export type Relayed = { method: "send" | (typeof OPTIONAL)[number]; request: object };

/** Where only the gateway that is connected can send, the others hand their requests to it. */
export function standIn(account: string, adapter: ChannelAdapter, mail: Mail): ChannelAdapter {
  if (adapter.sendsAnywhere) return adapter;
  const relay = async (method: Relayed["method"], { signal, ...request }: PlatformRequest): Promise<never> => {
    const job = { name: "relay", scope: accountScope(account), input: { method, request } };
    return (await mail.call(job, REQUEST_LIFE_MS, signal)) as never;
  };
  return {
    listen: (link) => adapter.listen(link),
    placeholder: adapter.placeholder,
    send: (request) => relay("send", request),
    ...Object.fromEntries(
      OPTIONAL.filter((method) => adapter[method]).map((method) => [
        method,
        (request: PlatformRequest) => relay(method, request),
      ]),
    ),
  };
}

/** Makes another gateway's request, unless the account's last holder may have made it. */
export async function makeRelayed(
  adapter: ChannelAdapter | undefined,
  job: Relayed,
  mayBeRepeat: boolean,
): Promise<object> {
  if (mayBeRepeat) throw new UnansweredError("the gateway stopped while sending it");
  if (!adapter) throw new ChannelError("transient", "the channel is not connected", ASK_AGAIN_MS);
  return (await adapter[job.method]?.({ ...job.request, signal: AbortSignal.timeout(UPLOAD_MS) } as never)) ?? {};
}
