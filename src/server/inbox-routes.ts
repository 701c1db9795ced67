import type { HttpBindings } from "@hono/node-server";
import type { Hono } from "hono";
import { z } from "zod";
import { SHARED_SCOPE } from "../decisions/scope-keys.ts";
import type { Gateway } from "../gateway.ts";
import { currentBans } from "../operator/blocks.ts";
import { pairingLists } from "../operator/pairing-lists.ts";
import { TASK_LISTS } from "../operator/tasks.ts";
import { unansweredPage, unansweredQuery } from "../operator/unanswered.ts";

const taskQuery = z.object({
  limit: z.coerce.number().int().min(1).max(10_000).default(1000),
  all: z.stringbool().optional(),
});

/** What the console's inbox lists, for other programs. */
export function addInboxRoutes(
  app: Hono<{ Bindings: HttpBindings }>,
  { stores, host, operator, clock }: Gateway,
): void {
  for (const [name, list] of Object.entries(TASK_LISTS)) {
    app.get(`/api/${name}`, async (c) => {
      const query = taskQuery.parse(c.req.query());
      const found = await host.reader.read("all", () => list(stores.openAll(), { ...query, now: clock.now() }));
      return c.json({ [name]: found });
    });
  }
  app.get("/api/unanswered", async (c) => {
    const query = unansweredQuery.parse(c.req.query());
    return c.json(await host.reader.read("all", () => unansweredPage(operator, query, clock.now())));
  });
  app.get("/api/blocks", async (c) => c.json(await currentBans(operator)));
  app.get("/api/pairing", async (c) =>
    c.json(await host.reader.read([SHARED_SCOPE], () => pairingLists(operator, clock.now()))),
  );
}
