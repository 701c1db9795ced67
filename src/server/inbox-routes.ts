import type { HttpBindings } from "@hono/node-server";
import type { Hono } from "hono";
import { SHARED_SCOPE } from "../decisions/scope-keys.ts";
import type { Gateway } from "../gateway.ts";
import { pairingLists } from "../operator/pairing-lists.ts";
import { unansweredPage, unansweredQuery } from "../operator/unanswered.ts";

/** What the console's inbox lists, for other programs. */
export function addInboxRoutes(
  app: Hono<{ Bindings: HttpBindings }>,
  { stores, host, operator, clock }: Gateway,
): void {
  app.get("/api/unanswered", async (c) => {
    const query = unansweredQuery.parse(c.req.query());
    return c.json(await host.reader.read("all", () => unansweredPage(stores, query, clock.now())));
  });
  app.get("/api/pairing", async (c) =>
    c.json(await host.reader.read([SHARED_SCOPE], () => pairingLists(operator, clock.now()))),
  );
}
