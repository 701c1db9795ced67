import { hash } from "node:crypto";
import { HEARTBEAT_ID } from "../../storage/agent/jobs.ts";
import { unlessDamaged } from "../../storage/damage.ts";
import { formatDuration } from "../config/times.ts";
import { removeJob } from "../decisions/jobs.ts";
import { messageOf, UserError } from "../errors.ts";
import { type Heartbeat, heartbeatsOf } from "../rules/heartbeat.ts";
import { runsJobs } from "../rules/schedule.ts";
import { setHeartbeat } from "./jobs.ts";
import { heartbeatPlace } from "./place.ts";
import { modelNamed } from "./plan.ts";
import type { RunnerPorts } from "./runner.ts";

/** A job never changes its session, so a heartbeat that moves is another job. */
const idOf = ({ sessionKey }: Heartbeat): string => HEARTBEAT_ID + hash("sha256", sessionKey).slice(0, 8);

/** Keeps a job for each heartbeat of the config, and no other. */
export class Heartbeats {
  /** What has been logged of the config in force. */
  #said = new Set<string>();

  constructor(private readonly ports: RunnerPorts) {}

  async follow(): Promise<void> {
    const { setups, stores, writer } = this.ports;
    const wanted = heartbeatsOf(setups.current.config);
    const stored = stores.agents().flatMap(({ jobs }) => unlessDamaged(() => jobs.heartbeats()) ?? []);
    const stale = stored.filter(({ id }) => !wanted.some((one) => idOf(one) === id));
    await Promise.all([
      ...wanted.map((one) => writer.request(one.sessionKey, setHeartbeat, { id: idOf(one), everyMs: one.everyMs })),
      ...stale.map(({ sessionKey, id }) => writer.request(sessionKey, removeJob, { id })),
      this.#announce(wanted),
    ]);
  }

  async #announce(heartbeats: Heartbeat[]): Promise<void> {
    const lines = (await Promise.all(heartbeats.map((one) => this.#linesOn(one)))).flat();
    for (const [level, line] of lines) if (!this.#said.has(line)) this.ports.log[level](line);
    this.#said = new Set(lines.map(([, line]) => line));
  }

  async #linesOn(heartbeat: Heartbeat): Promise<["info" | "warn", string][]> {
    const setup = this.ports.setups.current;
    const { key, agentId, everyMs, activeHours: { start = "00:00", end = "24:00" } = {} } = heartbeat;
    if (!runsJobs(setup.config)) return [["warn", `${key}: no heartbeat runs while cron.enabled is false`]];
    const on = `heartbeats are on for the agent ${agentId}: a model call every ${formatDuration(everyMs)}, which spends tokens. To stop them, set ${key}.every to "0m"`;
    const problems = start === end ? ["activeHours begins where it ends, so every heartbeat is skipped"] : [];
    try {
      if (heartbeat.model !== undefined) modelNamed(setup, agentId, heartbeat.model);
      if (!(await heartbeatPlace(this.ports, setup, heartbeat)))
        problems.push(
          "its target has no chat yet, so heartbeats are skipped. Set commands.ownerAllowFrom, or target and to",
        );
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      problems.push(`every heartbeat will fail: ${messageOf(error)}`);
    }
    return [["info", on], ...problems.map((problem): ["warn", string] => ["warn", `${key}: ${problem}`])];
  }
}
