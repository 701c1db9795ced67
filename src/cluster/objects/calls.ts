import { type Context, type ObjectSharedContext, RestatePromise, serde } from "@restatedev/restate-sdk";
import type { VirtualObjectDefinition } from "@restatedev/restate-sdk";
import { inGroups, sizeOf } from "../../../storage/replica/pages.ts";
import { MESSAGE_BYTES } from "../protocol.ts";

const VALUES_AT_ONCE = 16;

export type Definition = VirtualObjectDefinition<string, unknown>;

export const INTERNAL = { ingressPrivate: true };

/** A one-way call that Restate delivers exactly once, and in order with others from the same invocation. */
export function send(ctx: Context, service: string, key: string, method: string, parameter: object): void {
  ctx.genericSend({ service, key, method, parameter, inputSerde: serde.json });
}

/** The first values that fit in an answer. Any of them may be large, so few more than those are read. */
export async function getFirst<Value>(ctx: ObjectSharedContext, names: readonly string[]): Promise<(Value | null)[]> {
  const values: (Value | null)[] = [];
  for (let bytes = 0; values.length < names.length && bytes <= MESSAGE_BYTES;) {
    const next = names.slice(values.length, values.length + VALUES_AT_ONCE);
    // Under lazy state the promise of `get` is one of Restate's own.
    const more = await RestatePromise.all(next.map((name) => ctx.get(name) as RestatePromise<Value | null>));
    values.push(...more);
    bytes += sizeOf(more);
  }
  return inGroups(values, MESSAGE_BYTES).next().value ?? [];
}
