import type { Address } from "../../../machines/message.ts";
import type { Job, Schedule } from "../../../storage/agent/jobs.ts";
import type { ChangedJob } from "../../../visualizations/console/job-protocol.ts";
import type { Setup } from "../../agent/setups.ts";
import { newTaskCode } from "../../agent/tasks/tasks.ts";
import type { Config } from "../../config/schema.ts";
import { agentOfScope } from "../../decisions/scope-keys.ts";
import { UserError } from "../../errors.ts";
import { agentIdOfKey } from "../../routing/parse-key.ts";
import { mainSessionKey } from "../../routing/session-key.ts";
import { FieldError, machineZone, readSchedule } from "../../rules/schedule.ts";
import { sessionNamed } from "../../rules/turn-webhooks.ts";
import { addJob } from "../../schedules/jobs.ts";
import { lastRouteOf, reachableTarget } from "../../schedules/place.ts";
import { modelNamed } from "../../schedules/plan.ts";
import type { OperationPorts } from "../operation.ts";
import { chosenAgent } from "../sessions.ts";
import { inField, targetInFields } from "./fields.ts";
import { switchedOff } from "./reading.ts";
import type { JobOptions } from "./request.ts";
import { jobView } from "./view.ts";

const TARGET_FIELDS = ["channel", "to", "accountId", "threadId"] as const;
const NO_ROUTE =
  "There is no last route yet. Until there is one, its answers stay in its session. To send them to a chat, add the job with a target.";

export interface AddedJob extends ChangedJob {
  /** The zone in which its times were read. */
  timeZone: string;
  /** For the delivery `last`, where that leads now. */
  route?: Address;
}

function sessionOf(config: Config, options: JobOptions, id: string): Pick<Job, "sessionKey" | "isFresh"> {
  const typed = options.session?.trim() ?? "isolated";
  const chosen = inField("agentId", () => chosenAgent(config, options.agentId));
  if (typed.toLowerCase() === "isolated") return { sessionKey: `agent:${chosen}:cron:${id}`, isFresh: true };
  const name = typed.replace(/^session:/i, "");
  const owner = agentIdOfKey(name);
  const isKnownForm = name !== typed || owner !== undefined || name.toLowerCase() === "main";
  if (!isKnownForm || !/^[^\s\p{C}]+$/u.test(name) || (owner === undefined && /^agent:/i.test(name)))
    throw new FieldError("session", `expected isolated, main, session:<id> or agent:<agent>:<id>, not "${typed}"`);
  const agentId = owner === undefined ? chosen : inField("session", () => chosenAgent(config, owner));
  if (options.agentId !== undefined && agentId !== chosen)
    throw new FieldError("agentId", `the session ${name} belongs to the agent "${agentId}"`);
  return { sessionKey: sessionNamed(config, agentId, name) };
}

/** What the options leave out of a target comes from the first of `routes` that can supply it. */
function deliveryOf(setup: Setup, options: JobOptions, routes: Address[]): Job["delivery"] {
  const given = TARGET_FIELDS.filter((field) => options[field] !== undefined);
  if (options.deliver === false) {
    if (given[0]) throw new FieldError(given[0], "a job that delivers nothing has no target");
    return "none";
  }
  if (given.every((field) => field === "channel" && options.channel?.toLowerCase() === "last")) return "last";
  const [own, main] = routes;
  try {
    return reachableTarget(setup, options, own);
  } catch {
    return targetInFields(setup, options, main ?? own);
  }
}

function routeWarnings(setup: Setup, route: Address | undefined): string[] {
  if (!route) return [NO_ROUTE];
  try {
    reachableTarget(setup, { channel: route.channel, accountId: route.accountId }, route);
    return [];
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [`Its runs will fail while the last route cannot be reached: ${error.message}`];
  }
}

function zoneOf(schedule: Schedule, { at = "", tz }: JobOptions): string {
  if (schedule.kind === "cron") return schedule.timeZone;
  return tz?.trim() ?? (/^\s*\d{4}-/.test(at) ? "UTC" : machineZone());
}

/** Every field is checked before anything is stored. */
export async function addJobFrom(ports: OperationPorts, options: JobOptions): Promise<AddedJob> {
  const setup = ports.setups.current;
  const { config } = setup;
  const { name, message, model: modelName, thinking, timeoutSeconds } = options;
  const id = newTaskCode();
  const schedule = readSchedule(options, ports.clock.now());
  const { sessionKey, isFresh } = sessionOf(config, options, id);
  const agentId = agentOfScope(sessionKey);
  const model = modelName === undefined ? undefined : inField("model", () => modelNamed(setup, agentId, modelName));
  const keys = [...(isFresh ? [] : [sessionKey]), mainSessionKey(config, agentId)];
  const routes = (await Promise.all(keys.map((key) => lastRouteOf(ports, key)))).flatMap((route) => route ?? []);
  const delivery = deliveryOf(setup, options, routes);
  const job = await ports.writer.request(sessionKey, addJob, {
    id,
    kind: "job",
    name,
    message,
    schedule,
    delivery,
    isFresh,
    isKept: options.keepAfterRun || undefined,
    model,
    thinking,
    timeoutMs: timeoutSeconds === undefined ? undefined : timeoutSeconds * 1000,
    disabled: options.disabled ? "an operator added it disabled" : undefined,
  });
  const route = delivery === "last" ? routes[0] : undefined;
  const warnings = [...switchedOff(config), ...(delivery === "last" ? routeWarnings(setup, route) : [])];
  return { ...jobView(config, job), timeZone: zoneOf(schedule, options), route, warnings };
}
