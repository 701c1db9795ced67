import type { Reason } from "../../machines/fate.ts";
import type { Job } from "../../storage/agent/jobs.ts";
import type { ChatPorts } from "../agent/chats.ts";
import { ModelChoices } from "../agent/model-choices.ts";
import type { Setup } from "../agent/setups.ts";
import { agentIds } from "../config/agents.ts";
import { agentOfScope } from "../decisions/scope-keys.ts";
import { UserError } from "../errors.ts";
import { mainSessionKey } from "../routing/session-key.ts";
import { heartbeatsOf, isActiveAt } from "../rules/heartbeat.ts";
import { heartbeatPlace, inNoChat, lastRouteOf, type Place, placeAt, reachableTarget } from "./place.ts";

// What a job's next run will be. It may ask a platform, so it is worked out before the decision that starts the run.

export type RunSettings = Place & Pick<Job, "message" | "isFresh" | "model" | "thinking" | "timeoutMs">;

export type Plan =
  | { run: RunSettings }
  /** No turn is wanted this time. */
  | { skip: Reason }
  /** A turn is wanted and cannot be had, which counts as a failed run. */
  | { failure: Reason };

/** The `provider/model` that a name stands for. It throws if the agent may not use that. */
export function modelNamed(
  { config, runtime }: Pick<Setup, "config" | "runtime">,
  agentId: string,
  name: string,
): string {
  const choices = new ModelChoices(config, runtime, agentId);
  const [ref, another] = choices.meanings(name.trim());
  if (ref === undefined || another !== undefined)
    throw new UserError(`"${name}" is not the name of one model. Write it as provider/model.`);
  const obstacle = choices.obstacleTo(ref);
  if (obstacle) throw new UserError(`${ref} cannot be used. ${obstacle.problem}`);
  return ref;
}

async function planHeartbeat(ports: ChatPorts, setup: Setup, { sessionKey }: Job, at?: number): Promise<Plan> {
  const heartbeat = heartbeatsOf(setup.config).find((one) => one.sessionKey === sessionKey);
  if (!heartbeat) return { skip: { reason: "the config no longer has this heartbeat" } };
  const { key, agentId, prompt: message, timeoutMs, isolatedSession } = heartbeat;
  if (at !== undefined && !isActiveAt(setup.config, heartbeat, at))
    return { skip: { reason: "it is outside the active hours", key: `${key}.activeHours` } };
  const place = await heartbeatPlace(ports, setup, heartbeat);
  if (!place) return { skip: { reason: "there is no chat for its alerts yet", key: `${key}.target` } };
  const model = heartbeat.model === undefined ? undefined : modelNamed(setup, agentId, heartbeat.model);
  return { run: { ...place, message, model, timeoutMs, isFresh: isolatedSession || undefined } };
}

async function placeOf(ports: ChatPorts, setup: Setup, { sessionKey, delivery, maker }: Job): Promise<Place> {
  if (maker) return { conversation: maker };
  if (delivery === "none") return inNoChat(sessionKey);
  const main = mainSessionKey(setup.config, agentOfScope(sessionKey));
  const address =
    delivery === "last" ? ((await lastRouteOf(ports, sessionKey)) ?? (await lastRouteOf(ports, main))) : delivery;
  // It may have been disabled since. Its target has been parsed already, and is left as it is.
  if (address) reachableTarget(setup, { channel: address.channel, accountId: address.accountId }, address);
  return placeAt(ports, setup, sessionKey, address);
}

/** `at` is unset for a run that an operator asks for, which active hours do not hold back. */
export async function planRun(ports: ChatPorts, setup: Setup, job: Job, at?: number): Promise<Plan> {
  const agentId = agentOfScope(job.sessionKey);
  const { message, isFresh, thinking, timeoutMs } = job;
  try {
    if (job.kind === "heartbeat") return await planHeartbeat(ports, setup, job, at);
    if (!job.maker && !agentIds(setup.config).includes(agentId))
      return { failure: { reason: `the config no longer has the agent "${agentId}"`, key: "agents.entries" } };
    const model = job.model === undefined ? undefined : modelNamed(setup, agentId, job.model);
    return { run: { ...(await placeOf(ports, setup, job)), message, isFresh, model, thinking, timeoutMs } };
  } catch (error) {
    if (error instanceof UserError) return { failure: { reason: `it could not start: ${error.message}` } };
    throw error;
  }
}
