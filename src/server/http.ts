import { readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { Hono } from "hono";
import type { Registry } from "prom-client";
import { z } from "zod";
import { MAX_REQUEST_BYTES } from "../../channels/json.ts";
import { readBounded } from "../../channels/shared/download.ts";
import { faultInWords } from "../../storage/faults.ts";
import { FILE_PATH } from "../../visualizations/chat/files.ts";
import { PAGE_PATH } from "../../visualizations/inspector/protocol.ts";
import { isBlock } from "../config/key-path.ts";
import type { Gateway } from "../gateway.ts";
import { isWorking } from "../operator/live-view.ts";
import { type Operation, OPERATIONS } from "../operator/operations.ts";
import { mostRecent } from "../operator/sessions.ts";
import { liveStatus, storageStatus } from "../operator/status.ts";
import type { Guard } from "./guard.ts";
import { addInboxRoutes } from "./inbox-routes.ts";
import { httpProblem } from "./problems.ts";
import { type Env, idempotencyHeader, jsonOf, type RequestContext } from "./requests.ts";
import type { TurnWebhooks } from "./turn-webhooks/endpoints.ts";

const ASSETS = {
  "/": ["index.html", "text/html"],
  "/main.js": ["main.js", "text/javascript"],
  "/style.css": ["style.css", "text/css"],
  "/inspector.js": ["inspector.js", "text/javascript"],
  "/inspector.css": ["inspector.css", "text/css"],
} as const;

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

const sessionsQuery = z.object({ limit: z.coerce.number().int().min(1).max(1000).default(100) });

type App = Hono<Env>;

interface AppParts {
  guard: Guard;
  turnWebhooks: TurnWebhooks;
  assetsDir: string;
  inspectorUrl: string;
}

/** Hono's own limit fails on a chunked request, unless its `Request` may replace the global one. */
async function withBody(c: RequestContext, handle: (body: Buffer) => Promise<Response>): Promise<Response> {
  const body = await readBounded(c.env.incoming.iterator({ destroyOnReturn: false }), MAX_REQUEST_BYTES);
  return body ? handle(body) : c.json({ error: `A request may hold at most ${MAX_REQUEST_BYTES} bytes.` }, 413);
}

/** A platform calls by a public name and signs its requests, so these come before the checks of Host and token. */
function addWebhooks(app: App, { webhooks }: Gateway): void {
  app.post("*", async (c, next) => {
    const { path, raw } = c.req;
    if (!webhooks.has(path)) return next();
    return withBody(c, (body) => webhooks.handle(path, { headers: raw.headers, body, json: () => jsonOf(body) }));
  });
  // A file has the webhook's own path, so a proxy that passes no other needs no change.
  app.get("*", async (c, next) => {
    if (!webhooks.has(c.req.path) || c.req.query("file") === undefined) return next();
    const file = await webhooks.findFile(c.req.path, new URL(c.req.url).searchParams);
    return (await import("./send-file.ts")).sendFile(c, file);
  });
}

/** Nothing is loaded or measured until the first scrape. */
function addMetrics(app: App, gateway: Gateway): void {
  let metrics: Promise<Registry> | undefined;
  app.get("/metrics", async (c) => {
    const registry = await (metrics ??= import("./metrics.ts").then(({ createMetrics }) => createMetrics(gateway)));
    return c.body(await registry.metrics(), 200, { "content-type": registry.contentType });
  });
}

/** A header's idempotency key wins over the body's. */
function withKey(c: RequestContext, input: unknown): unknown {
  const idempotencyKey = idempotencyHeader(c);
  return idempotencyKey !== undefined && isBlock(input) ? { ...input, idempotencyKey } : input;
}

function addApi(app: App, gateway: Gateway): void {
  const { stores, live, setups, host } = gateway;
  app.get("/api/status", (c) => {
    const storage = storageStatus(host.isFailing, stores.health.faults());
    return c.json(liveStatus(live.getSnapshot().context, setups.current.runtime, storage, gateway.outages.list()));
  });
  app.get("/api/sessions", async (c) => {
    const { limit } = sessionsQuery.parse(c.req.query());
    const found = await host.reader.read("all", () => stores.openAll().flatMap(({ sessions }) => sessions.list(limit)));
    return c.json({ sessions: mostRecent(found, limit) });
  });
  addInboxRoutes(app, gateway);
  for (const [path, operation] of Object.entries<Operation<unknown, object>>(OPERATIONS)) {
    app.post(`/api/${path}`, (c) =>
      withBody(c, async (body) => {
        const input = operation.input.parse(path === "send" ? withKey(c, jsonOf(body)) : jsonOf(body));
        return c.json(await operation.run(gateway.operator, input));
      }),
    );
  }
}

/** Nothing is loaded until the first download. */
function addFiles(app: App, gateway: Gateway): void {
  app.get(`/${FILE_PATH}`, async (c) => {
    const [{ download }, { sendDownload }] = await Promise.all([
      import("./webchat/download.ts"),
      import("./send-file.ts"),
    ]);
    return sendDownload(c, await download(gateway, c.req.query(), c.req.raw.signal));
  });
}

/** The one page whose policy lets in another site, and then only as a frame. */
function addInspector(app: App, assetsDir: string, url: string): void {
  app.get(`/${PAGE_PATH}`, async (c) => {
    c.header("content-security-policy", `${HEADERS["content-security-policy"]}; frame-src ${new URL(url).origin}`);
    return c.html((await readFile(join(assetsDir, "inspector.html"), "utf8")).replace("INSPECTOR_URL", url));
  });
}

export function createApp(gateway: Gateway, { guard, turnWebhooks, assetsDir, inspectorUrl }: AppParts): App {
  const app: App = new Hono();
  addWebhooks(app, gateway);
  // These too are called by a public name, and have a token of their own.
  app.use(async (c, next) => (await turnWebhooks.handle(c)) ?? next());
  app.use(async (c, next) => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    const refusal = guard.checkPlace(c.env.incoming);
    return refusal ? c.json({ error: refusal.error }, refusal.status) : next();
  });

  app.get("/healthz", (c) => c.text("ok"));
  app.get("/readyz", (c) => {
    const channels = Object.values(gateway.live.getSnapshot().context.channels);
    const isConnected = channels.length > 0 && channels.every(isWorking);
    const { stateDir, health } = gateway.stores;
    // This route takes no token, so it does not say where the state directory is.
    const faults = health.faults().map((fault) => faultInWords({ ...fault, file: relative(stateDir, fault.file) }));
    const isReady = isConnected && !gateway.host.isFailing && faults.length === 0;
    return isReady ? c.text("ready") : c.text(["not ready", ...faults].join("\n"), 503);
  });
  for (const [path, [file, type]] of Object.entries(ASSETS)) {
    app.get(path, async (c) =>
      c.body(await readFile(join(assetsDir, file), "utf8"), 200, { "content-type": `${type}; charset=utf-8` }),
    );
  }
  addInspector(app, assetsDir, inspectorUrl);
  app.on("ALL", ["/api/*", "/metrics", "/ws"], async (c, next) => {
    const refusal = await guard.checkSecret(c.env.incoming);
    return refusal ? c.json({ error: refusal.error }, refusal.status, { "www-authenticate": "Bearer" }) : next();
  });
  app.get("/ws", (c) => c.json({ error: "Connect with a WebSocket." }, 426));
  addApi(app, gateway);
  addMetrics(app, gateway);
  addFiles(app, gateway);

  app.notFound((c) => c.json({ error: "There is no such route." }, 404));
  app.onError((error, c) => {
    const { status, message } = httpProblem(error, gateway.log);
    return c.json({ error: message }, status);
  });
  return app;
}
