import type { SessionOverrides, ThinkingLevel } from "../../../machines/settings.ts";
import { type ModelChoices, type Obstacle, refOf } from "../../agent/model-choices.ts";
import type { Model } from "../../agent/models/model.ts";
import { codeSpan } from "../../outbound/text/code-span.ts";
import { usageOf } from "./catalogue.ts";
import type { CommandContext, Outcome } from "./outcome.ts";

// What `/model` and `/think` find out and say.

const MOST_LISTED = 30;
const LONGEST_NAME = 200;

/** The model that a session's next message goes to first. */
function firstModel(models: ModelChoices, chosen: string | undefined): Model {
  const [model] = models.chain(chosen);
  if (!model) throw new Error("The agent has no model");
  return model;
}

function titleOf(models: ModelChoices, ref: string): string {
  const alias = models.aliasOf(ref);
  return alias ? `${codeSpan(ref)} (${codeSpan(alias)})` : codeSpan(ref);
}

export function describeModel(models: ModelChoices, { model }: SessionOverrides): string {
  const title = titleOf(models, refOf(firstModel(models, model)));
  return `${title}, ${model === undefined ? "as configured" : "chosen for this session"}`;
}

export function modelReport(models: ModelChoices, overrides: SessionOverrides): string {
  const listed = models.listed();
  return [
    `Model is ${describeModel(models, overrides)}. ${usageOf("model")}`,
    "",
    ...listed.slice(0, MOST_LISTED).map((ref) => `- ${titleOf(models, ref)}`),
    ...(listed.length > MOST_LISTED ? [`- and ${listed.length - MOST_LISTED} more`] : []),
  ].join("\n");
}

/** What to store for a name. That is nothing for the agent's own model, which so keeps its fallbacks. */
export function chooseModel(models: ModelChoices, name: string): { model: string | undefined } | Obstacle {
  const meanings = name.length > LONGEST_NAME ? [] : models.meanings(name);
  const usable = meanings.filter((ref) => !models.obstacleTo(ref));
  if (usable.length > 1) return { problem: `That could be ${usable.map(codeSpan).join(" or ")}.` };
  const ref = usable[0] ?? meanings[0];
  if (ref === undefined) return { problem: "No model has that name. `/model` lists some." };
  const obstacle = models.obstacleTo(ref);
  if (obstacle) return { ...obstacle, problem: `${codeSpan(ref)} cannot be chosen. ${obstacle.problem}` };
  return { model: ref === refOf(firstModel(models, undefined)) ? undefined : ref };
}

export function describeThinking(models: ModelChoices, { model, thinking }: SessionOverrides): string {
  const used = models.thinkingUsed(firstModel(models, model), thinking) ?? "left to the model";
  return thinking && thinking !== used ? `${used} (the nearest to ${thinking} that this model has)` : used;
}

export function thinkingReport(models: ModelChoices, overrides: SessionOverrides): string {
  const levels = firstModel(models, overrides.model).thinkingLevels;
  const usage = levels ? `Use \`/think ${[...levels, "default"].join("|")}\`.` : usageOf("think");
  return `Thinking is ${describeThinking(models, overrides)}. ${usage}`;
}

/** A level is refused only by a model whose levels are known. */
export function obstacleToThinking(
  models: ModelChoices,
  { model: chosen }: SessionOverrides,
  level: ThinkingLevel,
): Obstacle | undefined {
  const model = firstModel(models, chosen);
  const known = model.thinkingLevels;
  const levels = known?.length === 0 ? ["off"] : known;
  if (!levels || levels.includes(level)) return undefined;
  return { problem: `${codeSpan(refOf(model))} has no level ${level}, only ${levels.join(", ")}.` };
}

/** A choice that the config no longer permits is dropped at the session's next message, whose sender is told. */
export function dropLapsedModel(context: CommandContext, interpret: (context: CommandContext) => Outcome): Outcome {
  const { model, ...overrides } = context.overrides;
  const obstacle = model === undefined ? undefined : context.models.obstacleTo(model);
  if (model === undefined || !obstacle) return interpret(context);
  const outcome = interpret({ ...context, overrides });
  if (context.restrictions.hidesDetails) return { overrides, ...outcome };
  const now = describeModel(context.models, overrides);
  const notice = `${codeSpan(model)} can no longer be used. ${obstacle.problem} Model is now ${now}.`;
  return { overrides, ...outcome, answer: outcome.answer === undefined ? notice : `${notice}\n\n${outcome.answer}` };
}
