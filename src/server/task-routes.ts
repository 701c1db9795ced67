import type { Env, Hono } from "hono";
import { z } from "zod";
import { storedAgentIds } from "../../storage/agent/store.ts";
import type { Gateway } from "../gateway.ts";
import { TASK_LISTS } from "../operator/tasks.ts";

const listQuery = z.object({
  limit: z.coerce.number().int().min(1).max(10_000).default(1000),
  all: z.stringbool().optional(),
});

/** Lists the approvals, drafts and takeovers. */
export function addTaskLists<E extends Env>(app: Hono<E>, { stores, host, clock }: Gateway): void {
  for (const [name, list] of Object.entries(TASK_LISTS)) {
    app.get(`/api/${name}`, async (c) => {
      const query = listQuery.parse(c.req.query());
      const agents = (): Parameters<typeof list>[0] => storedAgentIds(stores.stateDir).map((id) => stores.agent(id));
      return c.json({ [name]: await host.reader.read("all", () => list(agents(), { ...query, now: clock.now() })) });
    });
  }
}
