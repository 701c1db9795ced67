import manifest from "../../../package.json" with { type: "json" };
import { ModelCatalog } from "../../agent/models/catalog.ts";
import { systemClock } from "../../clock.ts";
import { enabledAccounts } from "../../config/accounts.ts";
import { type Installation, loadInstallation } from "../../installation.ts";
import { isWorking } from "../../operator/live-view.ts";
import { agentStatuses, type Backlog, backlogIn, type LiveStatus } from "../../operator/status.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { publishedAddress } from "../../server/address-file.ts";
import { authorization, findGateway, secretRefused } from "../client.ts";
import { EXIT, report, type ReportOptions, table } from "../output.ts";
import { pendingRequests, readingAgents } from "../reading.ts";
import { sourceOf, type StateOptions } from "../state.ts";

const PATIENCE_MS = 5000;

type Health = "healthy" | "degraded" | "unresponsive" | "stopped";

interface Status extends Backlog, Pick<LiveStatus, "version" | "storageFailing" | "channels" | "agents"> {
  state: Health;
  url: string | null;
  pid: number | null;
  stateDir: string;
  configFile: string | null;
  /** How many wait on each channel that has any. */
  pairingRequests: Record<string, number>;
}

const EXIT_CODES = { healthy: EXIT.ok, degraded: EXIT.failed, unresponsive: EXIT.failed, stopped: EXIT.stopped };

/** The state's lock is not tried, since that could turn away a gateway that is just starting. */
async function ask(options: StateOptions): Promise<LiveStatus | "stopped" | "unresponsive"> {
  const gateway = findGateway(options);
  const request = { headers: authorization(gateway), signal: AbortSignal.timeout(PATIENCE_MS) };
  let response: Response;
  try {
    response = await fetch(`${gateway.url}/api/status`, request);
    if (response.ok) return (await response.json()) as LiveStatus;
  } catch (error) {
    // A gateway that was killed leaves its address behind.
    return (error as { cause?: NodeJS.ErrnoException }).cause?.code === "ECONNREFUSED" ? "stopped" : "unresponsive";
  }
  if (response.status === 401) throw secretRefused(gateway);
  return "unresponsive";
}

/** What the gateway would run with, going by this process's variables. */
function asConfigured({ config, env, registry }: Installation): Omit<LiveStatus, "pid" | "fates"> {
  const accounts = enabledAccounts(config, registry, env);
  return {
    version: manifest.version,
    storageFailing: false,
    channels: accounts.map(({ channel, id }) => ({ channel, accountId: id, state: "stopped" })),
    agents: agentStatuses(config, new ModelCatalog(config, env, systemClock)),
  };
}

function healthOf({ storageFailing, channels }: LiveStatus): Health {
  return storageFailing || !channels.every(isWorking) ? "degraded" : "healthy";
}

async function gather(options: StateOptions): Promise<Status> {
  const installation = await loadInstallation(sourceOf(options));
  const { stateDir, file, registry } = installation;
  const url = publishedAddress(stateDir);
  const answer = url === undefined ? "stopped" : await ask(options);
  const isLive = typeof answer !== "string";
  const { version, storageFailing, channels, agents } = isLive ? answer : asConfigured(installation);
  const waiting = registry.all().map(({ id }) => [id, pendingRequests(stateDir, id).length] as const);
  return {
    state: isLive ? healthOf(answer) : answer,
    version,
    url: answer === "stopped" ? null : (url ?? null),
    pid: isLive ? answer.pid : null,
    stateDir,
    configFile: file ?? null,
    storageFailing,
    // WebChat is up whenever the gateway is.
    channels: answer === "unresponsive" ? [] : channels.filter(({ channel }) => channel !== WEBCHAT),
    agents,
    ...(await readingAgents(options, backlogIn)),
    pairingRequests: Object.fromEntries(waiting.filter(([, count]) => count > 0)),
  };
}

function headline({ state, url, pid }: Status): string {
  if (state === "stopped") return "not running: start it with `chartroom gateway`";
  if (state === "unresponsive") return `does not answer at ${url}`;
  return `running at ${url} (process ${pid})${state === "degraded" ? ", with problems" : ""}`;
}

function inWords(status: Status): string {
  const { channels, agents, busySessions, failures, pairingRequests } = status;
  const listed = (label: string, lines: string[]): string[][] =>
    (lines.length > 0 ? lines : ["none"]).map((line, index) => [index === 0 ? label : "", line]);
  const channelLines = channels.map(
    ({ channel, accountId, state, problem }) =>
      `${channel}/${accountId}: ${state}${problem && state !== "connected" ? ` (${problem})` : ""}`,
  );
  const agentLines = agents.map(
    ({ id, isDefault, models }) =>
      `${id}${isDefault && agents.length > 1 ? " (default)" : ""}: ${models.join(", then ")}`,
  );
  const busyLines = Object.entries(busySessions).map(([state, count]) => `${count} ${state}`);
  const pairingLines = Object.entries(pairingRequests).map(
    ([channel, count]) => `${count} on ${channel}: see \`chartroom pairing list ${channel}\``,
  );
  return table([
    ["Gateway", headline(status)],
    ["Version", status.version],
    ["State", `${status.stateDir}${status.storageFailing ? " (writes are failing: see the log)" : ""}`],
    ["Config", status.configFile ?? "no file, so the defaults"],
    ...(status.state === "unresponsive" ? [] : listed("Channels", channelLines)),
    ...listed("Agents", agentLines),
    ...listed("Busy sessions", busyLines),
    ["Unsent replies", String(status.unsentReplies || "none")],
    ["Failures", failures > 0 ? `${failures}: see \`chartroom failed list\`` : "none"],
    ...listed("Pairing requests", pairingLines),
  ]);
}

export async function status(options: ReportOptions): Promise<void> {
  const result = await gather(options);
  report(options, result, inWords);
  process.exitCode = EXIT_CODES[result.state];
}
