import type { ModelFailure } from "../../../machines/failure.ts";
import type { AssistantMessage } from "../../../machines/transcript.ts";
import { refOf } from "../../agent/model-choices.ts";
import { ModelCatalog } from "../../agent/models/catalog.ts";
import { DemoModel } from "../../agent/models/demo.ts";
import { type Model, ModelError, type ModelRequest } from "../../agent/models/model.ts";
import { textIn, userText } from "../../agent/prompt/messages.ts";
import { estimateToolTokens } from "../../agent/prompt/tokens.ts";
import { cacheRetention } from "../../agent/steps/request.ts";
import { MESSAGE_SPEC } from "../../agent/tools/message-spec.ts";
import { callsIn } from "../../agent/tools/results.ts";
import type { Tool, ToolSpec } from "../../agent/tools/tool.ts";
import { systemClock, withTimeout } from "../../clock.ts";
import { agentIds } from "../../config/agents.ts";
import { messageOf } from "../../errors.ts";
import type { Installation } from "../../installation.ts";
import { counted } from "../../legacy/report.ts";
import { thinkingDefault } from "../../rules/levels.ts";
import { toolFilter } from "../../rules/tool-policy.ts";
import { type Finding, NETWORK_FIX, type Probe, type Probed, together, withFix } from "../finding.ts";

/** A local server may have to load the model first. */
const PATIENCE_SECONDS = 120;

/** A model as some agents use it. */
interface Use {
  model: Model;
  tools: ToolSpec[];
  settings: Pick<ModelRequest, "thinking" | "cacheRetention">;
  users: string[];
}

const FIXES: Record<ModelFailure, (provider: string) => string> = {
  auth: (provider) => `Check the key of ${provider}, and that it may use this model.`,
  billing: (provider) => `Add credit or raise the limit in your account with ${provider}.`,
  model_not_found: (provider) =>
    `Check the model's ID against the provider's list, and models.providers.${provider}.baseUrl.`,
  rate_limit: () => "Wait and try again. If it lasts, check your account's limits.",
  overloaded: () => "Try again later. A model in fallbacks would answer meanwhile.",
  transient: () => `Try again. If it lasts, ${NETWORK_FIX}.`,
  context_overflow: () =>
    "Give the model a larger window, or offer fewer tools with tools.deny or a server's toolFilter.",
  refusal: () => "Check the provider's content filter, which refused a harmless request.",
  invalid: (provider) =>
    `Check api, baseUrl and the model's entry in models.providers.${provider}. If a tool is named, add it to tools.deny.`,
};

/** Each agent's model and fallbacks, and the summariser. Agents that would make the same request share one. */
function usesIn({ config, env }: Installation, allTools: readonly Tool[]): Use[] {
  const catalog = new ModelCatalog(config, env, systemClock);
  const uses = new Map<string, Use>();
  const add = (user: string, { model, tools, settings }: Omit<Use, "users">): void => {
    const key = JSON.stringify([model.provider, model.id, settings, tools.map(({ name }) => name)]);
    uses.set(key, { model, tools, settings, users: [...(uses.get(key)?.users ?? []), user] });
  };
  for (const agentId of agentIds(config)) {
    const policy = toolFilter(config, agentId);
    const tools = [MESSAGE_SPEC, ...allTools].filter((tool) => policy.allows(tool).allowed);
    for (const [index, model] of catalog.candidates(agentId).entries()) {
      const thinking = thinkingDefault(config, agentId, refOf(model));
      const settings = { thinking, cacheRetention: cacheRetention({ config, agentId }, model) };
      add(index === 0 ? agentId : `${agentId} (fallback)`, { model, tools, settings });
    }
  }
  const summariser = config.agents?.defaults?.compaction?.model;
  if (summariser) add("compaction", { model: catalog.resolve(summariser), tools: [], settings: {} });
  return [...uses.values()];
}

function ask({ model, tools, settings }: Use, onWarning: (warning: string) => void): Promise<AssistantMessage> {
  const expired = (): Error => new ModelError("transient", `there was no answer within ${PATIENCE_SECONDS} s`);
  return withTimeout(systemClock, PATIENCE_SECONDS * 1000, expired, async (signal) => {
    await model.prepare?.();
    return model.call({
      system: "This is a test of the connection. Call no tool.",
      messages: [userText("Answer with the one word OK.")],
      tools,
      cacheKey: "doctor",
      estimatedTokens: estimateToolTokens(tools),
      ...settings,
      signal,
      onDelta() {},
      onWarning,
    });
  });
}

async function probeUse(use: Use): Promise<Probed> {
  const { model, tools, users } = use;
  const name = refOf(model);
  const findings: Finding[] = [];
  const result = (status: Probe["status"], detail: string): Probed => ({
    probes: [{ kind: "model", name, status, detail: `for ${users.join(", ")}: ${detail}` }],
    findings,
  });
  if (model instanceof DemoModel) return result("skipped", "the demo model has no server");
  const warn = (warning: string): void => {
    const fix = "Choose another model or change its settings, if that matters to you.";
    findings.push({ severity: "warning", check: "probe", ...withFix(warning, fix) });
  };
  try {
    const { content } = await ask(use, warn);
    if (textIn(content).trim() === "" && callsIn(content).length === 0) warn(`${name} gave an empty answer.`);
    const given = counted(tools.length, "tool");
    return result("ok", `answered, given ${given}, with a window of ${model.contextTokens} tokens`);
  } catch (error) {
    const failure = error instanceof ModelError ? error.failure : "invalid";
    const words = error instanceof ModelError ? error.message : messageOf(error);
    const problem = words.startsWith(name) ? words : `${name}: ${words}`;
    findings.push({ severity: "error", check: "probe", problem, fix: FIXES[failure](model.provider) });
    return result("failed", failure);
  }
}

/** A provider is asked one thing at a time, since a local server may have room for one model only. */
export async function probeModels(installation: Installation, tools: readonly Tool[]): Promise<Probed> {
  const lastOf = new Map<string, Promise<unknown>>();
  const probing = usesIn(installation, tools).map((use) => {
    const probed = Promise.resolve(lastOf.get(use.model.provider)).then(() => probeUse(use));
    lastOf.set(use.model.provider, probed);
    return probed;
  });
  return together(await Promise.all(probing));
}
