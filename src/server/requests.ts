import type { HttpBindings } from "@hono/node-server";
import type { Context } from "hono";
import { parseJson } from "../../channels/json.ts";
import { fromHeader } from "./guard.ts";

export type Env = { Bindings: HttpBindings };
export type RequestContext = Context<Env>;

/** The decoder drops a byte order mark. */
export const jsonOf = (body: Buffer): unknown => parseJson(new TextDecoder().decode(body));

/** A blank header counts as none. */
export function idempotencyHeader({ req }: RequestContext): string | undefined {
  const key = req.header("idempotency-key") || req.header("x-openclaw-idempotency-key");
  return key ? fromHeader(key) : undefined;
}
