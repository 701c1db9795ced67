import { z } from "zod";
import type { Environment } from "../channels/contract.ts";
import type { UsageQuery, UsageReport } from "../visualizations/console/usage-protocol.ts";
import type { Runtime } from "./agent/runtime.ts";
import type { Clock } from "./clock.ts";
import { ConfigError } from "./config/findings.ts";
import { resolveStateDir, resolveUserPath } from "./config/paths.ts";
import { UserError } from "./errors.ts";
import type { Gateway } from "./gateway.ts";
import { checked, operate } from "./library/arguments.ts";
import { type Cron, cronOf } from "./library/cron.ts";
import { type Inbox, inboxOf } from "./library/inbox.ts";
import { type ChartroomEvents, listen, type Listener, type Listeners, listenersShape } from "./library/listeners.ts";
import { type Sessions, sessionsOf } from "./library/sessions.ts";
import { type Status, statusOf } from "./library/status.ts";
import { type StartedTurn, type TurnOptions, Turns } from "./library/turns.ts";
import { OPERATIONS } from "./operator/operations.ts";
import type { SendResult } from "./operator/send.ts";
import { explain, type Explanation } from "./operator/why.ts";
import { method, type Plugin, slipsIn } from "./plugins.ts";
import { canonicalKey } from "./routing/parse-key.ts";
import { Service } from "./serve.ts";

/** Whatever is left out is as for `chartroom gateway`. */
export interface ChartroomOptions extends Plugin {
  /** What a config file would hold. No file is then read. */
  config?: object;
  /** The config file, which is watched for changes. */
  configFile?: string;
  /** Where the databases are. One gateway at a time can use it. */
  stateDir?: string;
  /** The variables to use in place of the process's. */
  env?: Environment;
  /** With 0, any free port. With `false`, nothing listens, so there is no console, API or webhook. */
  port?: number | false;
  /** Replaces the models of the config. */
  runtime?: Runtime;
  clock?: Clock;
  /** Takes the log, a line of JSON at a time, in place of stderr. */
  logTo?: { write(line: string): void };
  /** Listeners, by event, that also hear what the gateway takes up as it starts. */
  on?: Listeners;
}

/** What is left out comes from the last route of the agent's main session. */
export interface SendOptions {
  /** Markdown. */
  text: string;
  channel?: string;
  to?: string;
  accountId?: string;
  threadId?: string;
  agentId?: string;
  /** A repeat with this key posts nothing, and gets the first send's outcome. */
  idempotencyKey?: string;
}

/** A running gateway. */
export interface Chartroom extends Inbox {
  /** The origin of the console, the API and webhooks. Unset with `port: false`. */
  readonly url: string | undefined;
  /** Stores a text in the outbox, and resolves once it is sent, has failed, or waits for its channel. */
  send(options: SendOptions): Promise<SendResult>;
  /** What became of the newest messages with this ID or text, or of any, oldest first. The default `limit` is 10. */
  why(about?: string, options?: { sessionKey?: string; limit?: number }): Promise<Explanation[]>;
  /**
   * Calls `listener` with each event that this gateway stores from now on, until the result is called. It is not
   * awaited, its errors are logged, and an event that a crash keeps from it is not repeated.
   */
  on<Name extends keyof ChartroomEvents>(name: Name, listener: Listener<Name>): () => void;
  /** Resolves once the turn is stored. */
  startTurn(options: TurnOptions): Promise<StartedTurn>;
  status(): Promise<Status>;
  /** Tokens and cost, as `chartroom usage` reports them. */
  usage(query?: UsageQuery): Promise<UsageReport>;
  readonly sessions: Sessions;
  readonly cron: Cron;
  /** Reads the config again, or puts `config` in its place from now on. If it rejects, the last good one stays. */
  reload(config?: object): Promise<void>;
  /** Gives runs and sends a few seconds to finish. The rest goes on at the next start. */
  stop(): Promise<void>;
}

// A misspelt `stateDir` would otherwise start a gateway on the user's real state.
const optionsShape = z
  .strictObject({
    config: z.unknown(),
    configFile: z.string().min(1),
    stateDir: z.string().min(1),
    env: z.object({}),
    port: z.union([z.literal(false), z.int().min(0).max(65_535)], { error: "expected 0 to 65535, or false" }),
    runtime: z.object({ candidates: method }),
    clock: z.object({ now: method, at: method, soon: method, random: method }),
    logTo: z.object({ write: method }),
    on: listenersShape,
    channels: z.unknown(),
    tools: z.unknown(),
    owners: z.unknown(),
    hooks: z.unknown(),
  } satisfies Record<keyof ChartroomOptions, z.ZodType>)
  .partial()
  .refine(({ config, configFile }) => config === undefined || !configFile, "give config or configFile, not both");

const whyShape = z.object({
  about: z.union([z.string(), z.number().transform(String)]).optional(),
  sessionKey: z.string().optional(),
  limit: z.coerce.number().int().min(0).default(10),
});

export async function embed(options: ChartroomOptions): Promise<Chartroom> {
  const slips = slipsIn(options, optionsShape, "options");
  if (slips.length > 0) throw new ConfigError(slips);
  const { config, configFile, stateDir, env = process.env, on = {}, ...rest } = options;
  // Resolved now, since the program may change its working directory before a reload.
  const paths = {
    configFlag: configFile && resolveUserPath(configFile, env),
    stateDirFlag: resolveStateDir(stateDir, env),
  };
  const beforeStart = (gateway: Gateway): void => {
    for (const name of Object.keys(on) as (keyof Listeners)[])
      if (on[name]) listen(gateway, name, on[name] as Listener<typeof name>);
  };
  const service = await Service.start({ ...rest, beforeStart, source: { ...paths, raw: config, env } });
  const running = (): Gateway => service.running();
  const turns = new Turns(running);

  return {
    ...inboxOf(running),
    sessions: sessionsOf(running, turns),
    cron: cronOf(running),
    on: (name, listener) => listen(running(), name, listener),
    startTurn: (request) => turns.start(request),
    usage: operate(running, "usage", "usage"),
    status: async () => statusOf(running()),
    url: service.url,
    async send(request) {
      const { data, error } = OPERATIONS.send.input.safeParse(request);
      if (error) throw new UserError(z.prettifyError(error));
      return OPERATIONS.send.run(service.running().operator, data);
    },
    async why(typed, given) {
      const asked = { about: typed ?? undefined, sessionKey: given?.sessionKey ?? undefined, limit: given?.limit };
      const { about, sessionKey, limit } = checked("why", whyShape, asked);
      const { host, stores } = service.running();
      const query = { about, sessionKey: sessionKey && canonicalKey(sessionKey), limit };
      return host.reader.read("all", () => explain(stores.agents(), query));
    },
    reload: async (next) => service.reload(next),
    stop: () => service.stop().finally(() => turns.close()),
  };
}
