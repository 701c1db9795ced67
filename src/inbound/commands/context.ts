import type { InboundMessage } from "../../../machines/message.ts";
import { refOf } from "../../agent/model-choices.ts";
import type { Services } from "../../agent/services.ts";
import type { AgentTransaction } from "../../host/stores.ts";
import { reasoningLevel, verboseLevel } from "../../rules/levels.ts";
import { queueSettings } from "../../rules/queue.ts";
import { activationOf } from "../mentions/gate.ts";
import type { CommandContext } from "./outcome.ts";

/** What commands may know of a session. Most messages are no command, so nothing is worked out until it is read. */
export function commandContext(
  services: Services,
  tx: AgentTransaction,
  key: string,
  message: InboundMessage,
  { authority, models }: Pick<CommandContext, "authority" | "models">,
): CommandContext {
  const { agentId, sessions } = tx.store;
  const [config, traits] = [services.config(), services.channels.traits(message.channel)];
  const overrides = sessions.overridesOf(key);
  return {
    authority,
    overrides,
    models,
    get effective() {
      return {
        queue: queueSettings(config, message.channel, traits, overrides, {}),
        reasoning: reasoningLevel(config, agentId, overrides, {}).value,
        verbose: verboseLevel(overrides, {}),
        activation: activationOf(config, traits, message, overrides.activation).value,
      };
    },
    status(chosen) {
      const session = sessions.get(key);
      const { run, queue } = services.sessions.snapshot(tx, key).context;
      const model = models.chain(chosen).at(run && run.lead.model === chosen ? run.model : 0);
      // A command cannot wait, so what the server says now is for the next time.
      void model?.prepare?.();
      return {
        cost: tx.store.transcript.costOf(key),
        model: model ? refOf(model) : "none",
        contextTokens: session?.contextTokens ?? 0,
        contextWindow: model?.contextTokens ?? 0,
        compactionCount: session?.compactionCount ?? 0,
        queueDepth: queue.length,
        running: run !== null,
      };
    },
  };
}
