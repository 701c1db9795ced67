import { refOf } from "../../agent/model-choices.ts";
import type { Setup } from "../../agent/setups.ts";
import type { Scope } from "../../decisions/scope.ts";
import { directedSettings } from "../../rules/directives.ts";
import { restrictionsOn } from "../../rules/guests.ts";
import { activationOf } from "../mentions/gate.ts";
import type { Placement } from "../placement.ts";
import type { CommandContext } from "./outcome.ts";
import { readUsage, usageAnswer } from "./usage.ts";

/** What commands may know of a session. Most messages are no command, so nothing is worked out until it is read. */
export function commandContext(
  scope: Scope,
  setup: Setup,
  { message, usage }: Pick<Placement, "message" | "usage">,
  { authority, models, isGuest }: Pick<CommandContext, "authority" | "models"> & { isGuest: boolean },
): CommandContext {
  const { config, channels } = setup;
  const traits = channels.traits(message.channel);
  const overrides = scope.session()?.overrides ?? {};
  const sender = { agentId: scope.agentId, channel: message.channel, traits, isGuest };
  const restrictions = restrictionsOn(config, isGuest);
  return {
    authority,
    restrictions,
    get configured() {
      return directedSettings(config, sender);
    },
    overrides,
    models,
    get effective() {
      return {
        ...directedSettings(config, sender, overrides),
        activation: activationOf(config, traits, message, overrides.activation).value,
      };
    },
    usage() {
      const shown = {
        showsCost: !restrictions.hidesDetails,
        showsShared: authority === "owner" && message.peer.kind === "direct",
      };
      return usageAnswer(usage ?? readUsage(setup, scope.agentId, message, scope.now), shown, scope.now);
    },
    status(chosen) {
      const session = scope.session();
      const { run, queue } = scope.host.router.snapshotOf(scope).context;
      const model = models.chain(chosen).at(run && run.lead.model === chosen ? run.model : 0);
      // A command cannot wait, so what the server says now is for the next time.
      void model?.prepare?.();
      return {
        cost: scope.stored.transcript.costOf(scope.key),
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
