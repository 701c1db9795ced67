import { agentIds } from "../../config/agents.ts";
import { ConfigError } from "../../config/findings.ts";
import type { Config } from "../../config/schema.ts";
import type { Model } from "../models/model.ts";
import type { Runtime } from "../runtime.ts";
import { budgetsOf } from "./budgets.ts";

/** The cost budget that could not count a model's calls, if there is one. A model that cannot be called costs nothing. */
export function budgetNeedingPrice(config: Config, { price, unusable }: Model): string | undefined {
  if (unusable !== undefined || (price?.input !== undefined && price.output !== undefined)) return undefined;
  return budgetsOf(config).find(({ unit }) => unit === "cost")?.key;
}

/** One line for each model that the config can call and that a cost budget could not count. */
export function priceErrors(config: Config, runtime: Runtime): string[] {
  if (!config.budgets) return [];
  const summaryRef = config.agents?.defaults?.compaction?.model;
  const summaryModel = summaryRef === undefined ? undefined : runtime.resolve?.(summaryRef);
  const models = [...agentIds(config).flatMap((agentId) => runtime.candidates(agentId)), summaryModel ?? []].flat();
  const lines = models.flatMap((model) => {
    const key = budgetNeedingPrice(config, model);
    if (key === undefined) return [];
    const entry = `{id: ${JSON.stringify(model.id)}, cost: {input: 3, output: 15}}`;
    return (
      `${key}: the price of ${model.provider}/${model.id} is not known, so its calls would not count. Give it in ` +
      `models.providers.${model.provider}.models, in US dollars for a million tokens and with 0 for a free model: ${entry}`
    );
  });
  return [...new Set(lines)];
}

export function checkPrices(config: Config, runtime: Runtime): void {
  const errors = priceErrors(config, runtime);
  if (errors.length > 0) throw new ConfigError(errors);
}
