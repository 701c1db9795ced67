import { jobCounts, type JobCounts } from "../../storage/agent/job-lists.ts";
import { AgentStore, storedAgentIds } from "../../storage/agent/store.ts";
import { counted } from "../../visualizations/console/usage-words.ts";
import type { Installation } from "../installation.ts";
import { heartbeatStatuses } from "../operator/status.ts";
import { runsJobs } from "../rules/schedule.ts";
import type { Finding } from "./finding.ts";

const check = "schedules";

/** A database that cannot be read has a finding of its own. */
function countsOf(stateDir: string, agentId: string): JobCounts | undefined {
  let store: AgentStore | undefined;
  try {
    store = new AgentStore(stateDir, agentId, "read");
    return jobCounts(store.db);
  } catch {
    return undefined;
  } finally {
    store?.db.close();
  }
}

function checkJobs({ config, stateDir }: Installation, agentId: string): Finding[] {
  const { total = 0, failing = 0, givenUp = 0 } = countsOf(stateDir, agentId) ?? {};
  const list = "chartroom cron list --failing shows them, and chartroom cron show ID says why.";
  const warning = (count: number, what: string, fix: string): Finding[] =>
    count === 0
      ? []
      : [{ severity: "warning", check, problem: `The agent ${agentId} has ${counted(count, "job")} ${what}.`, fix }];
  return [
    ...warning(failing, "whose last run failed", list),
    ...warning(givenUp, "that the gateway has disabled", `${list} Then enable, run or remove each.`),
    ...warning(runsJobs(config) ? 0 : total, "that will not run", "Set cron.enabled to true."),
  ];
}

/** The stores are read only if `canRead`. */
export function checkSchedules(installation: Installation, canRead: boolean): Finding[] {
  const heartbeats = heartbeatStatuses(installation.config).map(({ agentId, every, key }): Finding => ({
    severity: "note",
    check,
    problem: `The agent ${agentId} has a heartbeat: a model call every ${every}, which spends tokens.`,
    fix: `To stop it, set ${key}.every to "0m".`,
  }));
  const agents = canRead ? storedAgentIds(installation.stateDir) : [];
  return [...agents.flatMap((agentId) => checkJobs(installation, agentId)), ...heartbeats];
}
