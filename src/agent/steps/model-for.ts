import { hasSender, type InboundMessage } from "../../../machines/message.ts";
import { refOf } from "../model-choices.ts";
import { type Model, ModelError } from "../models/model.ts";
import { assistantText } from "../prompt/messages.ts";
import type { ConversationOwner } from "../runtime.ts";
import type { Step } from "./step.ts";

/** A plugin that claimed the turn stands in for the model, so queueing, stopping and delivery work as usual. */
function ownerAsModel(owner: ConversationOwner, { turn, store }: Step, message: InboundMessage): Model {
  return {
    provider: "plugin",
    id: owner.id,
    contextTokens: Infinity,
    async call({ signal }) {
      const entry = store.transcript.lastWithRole(turn.key, "user")?.entry;
      const text = entry?.role === "user" ? entry.said.map((said) => said.text).join("\n") : turn.prompt.text;
      return assistantText(await owner.reply({ message, text, signal }), "plugin", owner.id);
    },
  };
}

/** The model that a run is on: the session's or the agent's own, or the fallback that it has got to. */
export function modelFor(step: Step): Model {
  const { turn, run } = step;
  const { claimedBy } = turn.prompt;
  const owner = turn.setup.owners.find(({ id }) => id === claimedBy);
  if (owner && hasSender(turn.message)) return ownerAsModel(owner, step, turn.message);
  if (claimedBy !== undefined)
    throw new ModelError("invalid", `the plugin ${claimedBy}, which claimed this turn, is not loaded`);
  // A turn keeps the config that it came under, but an operator who replaces a failing model means it too.
  const { models } = turn;
  const isFailing = run.outage !== undefined || (models[0] && step.ports.outages.isFailing(refOf(models[0])));
  const candidates = isFailing ? turn.currentModels : models;
  // A restart may have brought a config with fewer fallbacks.
  const model = candidates[run.model] ?? candidates.at(-1);
  if (!model) throw new ModelError("model_not_found", "the agent has no model");
  return model;
}
