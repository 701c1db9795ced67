import { existsSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../../package.json" with { type: "json" };
import { AgentStore, agentDatabaseFile, storedAgentIds } from "../../../storage/agent/store.ts";
import { databasesIn, inspecting } from "../../../storage/backup.ts";
import { isStillDamaged } from "../../../storage/damage-note.ts";
import { isDamage } from "../../../storage/database.ts";
import { damaged, faultInWords, type StorageFault } from "../../../storage/faults.ts";
import { sharedDatabaseFile } from "../../../storage/shared/store.ts";
import { unstoredFile } from "../../../storage/unstored.ts";
import { ModelCatalog } from "../../agent/models/catalog.ts";
import { systemClock } from "../../clock.ts";
import { enabledAccounts } from "../../config/accounts.ts";
import { type Installation, loadInstallation } from "../../installation.ts";
import {
  agentStatuses,
  type Backlog,
  backlogIn,
  isHealthy,
  type LiveStatus,
  type ScheduleStatus,
  scheduleStatus,
} from "../../operator/status.ts";
import { WEBCHAT } from "../../routing/subject.ts";
import { publishedAddress } from "../../server/address-file.ts";
import { catchUpOrWarn } from "../catch-up.ts";
import { authorization, findGateway, secretRefused } from "../client.ts";
import { EXIT, report, type ReportOptions, table, timestamp } from "../output.ts";
import { pendingRequests } from "../reading.ts";
import { sourceOf, type StateOptions } from "../state.ts";

const PATIENCE_MS = 5000;

type Health = "healthy" | "degraded" | "unresponsive" | "stopped";

interface Status
  extends
    ScheduleStatus,
    Backlog,
    Pick<LiveStatus, "version" | "storageFailing" | "storageFaults" | "channels" | "agents" | "outages"> {
  state: Health;
  url: string | null;
  pid: number | null;
  stateDir: string;
  configFile: string | null;
  /** How many wait on each channel that has any. */
  pairingRequests: Record<string, number>;
  /** The file with the messages that a damaged database could not take, if there is one. */
  unstoredMessages: string | null;
}

const EXIT_CODES = { healthy: EXIT.ok, degraded: EXIT.failed, unresponsive: EXIT.failed, stopped: EXIT.stopped };

/** The state's lock is not tried, since that could turn away a gateway that is just starting. */
async function ask(options: StateOptions): Promise<LiveStatus | "stopped" | "unresponsive"> {
  const gateway = findGateway(options);
  const request = { headers: authorization(gateway), signal: AbortSignal.timeout(PATIENCE_MS) };
  let response: Response;
  try {
    response = await fetch(`${gateway.url}/api/status`, request);
    // A gateway of an older version reports neither faults nor outages.
    if (response.ok)
      return { storageFaults: [], outages: [], ...((await response.json()) as Partial<LiveStatus>) } as LiveStatus;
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
    storageFaults: [],
    outages: [],
    channels: accounts.map(({ channel, id }) => ({ channel, accountId: id, state: "stopped" })),
    agents: agentStatuses(config, new ModelCatalog(config, env, systemClock)),
  };
}

type Stored = Backlog & Pick<Status, "pairingRequests" | "storageFaults">;

/** Counts what can be read. Damage that it meets is added to the faults that the gateway knows of. */
function readStores({ stateDir, registry }: Installation, known: StorageFault[], isLive: boolean): Stored {
  const storageFaults = [...known];
  function read<T>(file: string, work: () => T): T | undefined {
    // What is at the path of a lost database is not what the gateway has, and opening it would make side files.
    if (known.some((fault) => fault.kind !== "damaged" && fault.file.startsWith(file))) return undefined;
    try {
      return work();
    } catch (error) {
      if (!isDamage(error)) throw error;
      addDamage(file);
      return undefined;
    }
  }
  function addDamage(file: string): void {
    if (!storageFaults.some((fault) => fault.file === file)) storageFaults.push(damaged(file));
  }

  for (const { path, schema } of isLive ? [] : databasesIn(stateDir)) {
    const file = join(stateDir, path);
    if (read(file, () => inspecting(file, schema, isStillDamaged))) addDamage(file);
  }
  const waiting = registry
    .all()
    .map(
      ({ id }) => [id, read(sharedDatabaseFile(stateDir), () => pendingRequests(stateDir, id).length) ?? 0] as const,
    );
  const stores = storedAgentIds(stateDir).flatMap(
    (id) => read(agentDatabaseFile(stateDir, id), () => new AgentStore(stateDir, id, "read")) ?? [],
  );
  try {
    const backlog = backlogIn(stores, ({ db }, count) => read(db.file, count));
    return { ...backlog, pairingRequests: Object.fromEntries(waiting.filter(([, count]) => count > 0)), storageFaults };
  } finally {
    for (const { db } of stores) db.close();
  }
}

function healthOf(live: LiveStatus, storageFaults: StorageFault[]): Health {
  return isHealthy({ ...live, storageFaults }) ? "healthy" : "degraded";
}

const CATCH_UP_MS = 3000;

async function gather(options: StateOptions): Promise<Status> {
  const installation = await loadInstallation(sourceOf(options));
  const { stateDir, file } = installation;
  const url = publishedAddress(stateDir);
  const answer = url === undefined ? "stopped" : await ask(options);
  const isLive = typeof answer !== "string";
  const { version, storageFailing, storageFaults, channels, agents, outages } = isLive
    ? answer
    : asConfigured(installation);
  if (isLive && !storageFailing) await catchUpOrWarn(options, { signal: AbortSignal.timeout(CATCH_UP_MS) });
  const stored = readStores(installation, storageFaults, isLive);
  return {
    state: isLive ? healthOf(answer, stored.storageFaults) : answer,
    version,
    url: answer === "stopped" ? null : (url ?? null),
    pid: isLive ? answer.pid : null,
    stateDir,
    configFile: file ?? null,
    storageFailing,
    // WebChat is up whenever the gateway is.
    channels: answer === "unresponsive" ? [] : channels.filter(({ channel }) => channel !== WEBCHAT),
    agents,
    outages,
    ...stored,
    ...scheduleStatus(installation.config),
    unstoredMessages: existsSync(unstoredFile(stateDir)) ? unstoredFile(stateDir) : null,
  };
}

function headline({ state, url, pid }: Status): string {
  if (state === "stopped") return "not running: start it with `chartroom gateway`";
  if (state === "unresponsive") return `does not answer at ${url}`;
  return `running at ${url} (process ${pid})${state === "degraded" ? ", with problems" : ""}`;
}

function jobsInWords({ jobs: { total, failing, givenUp }, runsJobs: isOn }: Status): string {
  const troubles = [failing > 0 && `${failing} failing`, givenUp > 0 && `${givenUp} disabled by the gateway`];
  const list = `chartroom cron list${failing + givenUp > 0 ? " --failing" : ""}`;
  const parts = [total, ...troubles, !isOn && "none runs while cron.enabled is false"];
  return `${parts.filter(Boolean).join(", ")}: see \`${list}\``;
}

function inWords(status: Status): string {
  const { channels, agents, busySessions, failures, pairingRequests } = status;
  const listed = (label: string, lines: string[]): string[][] =>
    (lines.length > 0 ? lines : ["none"]).map((line, index) => [index === 0 ? label : "", line]);
  const channelLines = channels.flatMap(({ channel, accountId, state, problem, warnings = [] }) => [
    `${channel}/${accountId}: ${state}${problem && state !== "connected" ? ` (${problem})` : ""}`,
    ...warnings.map((warning) => `  ${warning}`),
  ]);
  const agentLines = agents.map(
    ({ id, isDefault, models }) =>
      `${id}${isDefault && agents.length > 1 ? " (default)" : ""}: ${models.join(", then ")}`,
  );
  const outageLines = status.outages.map(
    ({ model, failure, since, waiting }) => `${model}: ${failure} since ${timestamp(since)}, with ${waiting} waiting`,
  );
  const busyLines = Object.entries(busySessions).map(([state, count]) => `${count} ${state}`);
  const taskLines = Object.entries(status.tasks).flatMap(([name, count]) => {
    const command = name === "takeovers" ? "sessions takeovers" : `${name} list`;
    return count > 0 ? `${name}: ${count}, see \`chartroom ${command}\`` : [];
  });
  const heartbeatLines = status.heartbeats.map(({ agentId, every, key }) => `${agentId}: every ${every} (${key})`);
  const pairingLines = Object.entries(pairingRequests).map(
    ([channel, count]) => `${count} on ${channel}: see \`chartroom pairing list ${channel}\``,
  );
  return table([
    ["Gateway", headline(status)],
    ["Version", status.version],
    ["State", `${status.stateDir}${status.storageFailing ? " (writes are failing: see the log)" : ""}`],
    ...status.storageFaults.map((fault, index) => [index === 0 ? "Storage" : "", faultInWords(fault)]),
    ...(status.unstoredMessages ? [["Unstored messages", `see ${status.unstoredMessages}`]] : []),
    ["Config", status.configFile ?? "no file, so the defaults"],
    ...(status.state === "unresponsive" ? [] : listed("Channels", channelLines)),
    ...listed("Agents", agentLines),
    ...(outageLines.length > 0 ? listed("Failing models", outageLines) : []),
    ...listed("Busy sessions", busyLines),
    ...(taskLines.length > 0 ? listed("For a person", taskLines) : []),
    ...(status.jobs.total > 0 ? [["Jobs", jobsInWords(status)]] : []),
    ...(heartbeatLines.length > 0 ? listed("Heartbeats", heartbeatLines) : []),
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
