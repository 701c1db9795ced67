import { type Context, type ObjectSharedContext, RestatePromise, serde } from "@restatedev/restate-sdk";
import { firstPage, PAGE_BYTES, sizeOf } from "../protocol.ts";

const VALUES_AT_ONCE = 8;

type Handler = [service: string, key: string, method: string];

/** A one-way call that Restate delivers exactly once, and in order with others from the same object. */
export function send(ctx: Context, to: Handler, parameter: object, delay?: number): void {
  const [service, key, method] = to;
  ctx.genericSend({ service, key, method, parameter, delay, inputSerde: serde.json });
}

/** Asks for all of them at once. Under lazy state the promise of `get` is one of Restate's own. */
function getAll<Value>(ctx: ObjectSharedContext, names: readonly string[]): Promise<(Value | null)[]> {
  return names.length === 0
    ? Promise.resolve([])
    : RestatePromise.all(names.map((name) => ctx.get(name) as RestatePromise<Value | null>));
}

/** The first values that fit in a page. Any of them may be large, so few more than those are read. */
export async function getPage<Value>(ctx: ObjectSharedContext, names: readonly string[]): Promise<(Value | null)[]> {
  const values: (Value | null)[] = [];
  for (let bytes = 0; values.length < names.length && bytes <= PAGE_BYTES;) {
    const more = await getAll<Value>(ctx, names.slice(values.length, values.length + VALUES_AT_ONCE));
    values.push(...more);
    bytes += sizeOf(more);
  }
  return firstPage(values);
}

/** The values that are stored under `<prefix>/<n>` after `after` and up to `last`, or none if one of them is gone. */
export async function getSeries<Value>(
  ctx: ObjectSharedContext,
  prefix: string,
  after: number,
  last: number,
  get: typeof getAll = getAll,
): Promise<Value[] | undefined> {
  const names = Array.from({ length: Math.max(0, last - after) }, (_, index) => `${prefix}/${after + index + 1}`);
  const values = await get<Value>(ctx, names);
  return values.every((value) => value !== null) ? values : undefined;
}
