import { handlers, object } from "@restatedev/restate-sdk";
import { OPTIONS } from "./terms.ts";

/** Waits outside the object's lock for the answer to an exclusive handler. */
const through = (exclusive) =>
  handlers.object.shared(async (context, request) => {
    const { id, promise } = context.awakeable();
    context.objectSendClient({ name: "Partition" }, context.key)[exclusive]({ ...request, id });
    return await promise;
  });

async function put(context, { id, messages }) {
  const { next = 0, waiter } = (await context.get("inbox")) ?? {};
  const letter = { number: next, id, messages };
  context.set(`inbox/${next}`, letter);
  context.set("inbox", { next: next + 1 });
  if (waiter) context.resolveAwakeable(waiter, [letter]);
}

async function wait(context, { id, from }) {
  const { next = 0 } = (await context.get("inbox")) ?? {};
  if (from === next) return context.set("inbox", { next, waiter: id });
  const letters = [];
  for (let number = from; number < next; number++) letters.push(await context.get(`inbox/${number}`));
  context.resolveAwakeable(id, letters);
}

/** Stores a group of decisions, and answers the letters that they settle. */
async function commit(context, { decisions, settled }) {
  const head = ((await context.get("head")) ?? 0) + 1;
  context.set("head", head);
  for (const { chat, value } of decisions) context.set(`decision/${chat}/${head}`, value);
  for (const { number, id } of settled) {
    context.clear(`inbox/${number}`);
    context.resolveAwakeable(id, head);
  }
}

/** The object for a share of the sessions: an inbox that its holder long-polls, and a store for the holder's decisions. */
export const partition = object({
  name: "Partition",
  handlers: { ask: through("put"), take: through("wait"), put, wait, commit },
  options: OPTIONS,
});
