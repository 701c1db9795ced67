import type { SenderDay } from "../../../storage/agent/usage.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import type { Traces } from "../../../storage/shared/deletions.ts";
import type { Writer } from "../../decisions/decision.ts";
import { usageOfDay, usageScope } from "../../decisions/scope-keys.ts";
import type { Scope } from "../../decisions/scope.ts";
import type { Stores } from "../../decisions/stores.ts";

export function forgetUsage(scope: Scope, row: SenderDay): void {
  scope.records.push({ type: "usageForgotten", row });
}

/** Removes the rows that say what a person has used. Their agent's totals keep it. */
export async function forgetAllUsage(
  { stores, writer }: { stores: Stores; writer: Writer },
  { channel, ids }: Traces,
): Promise<void> {
  for (const { agentId, usage } of stores.openAll()) {
    for (const sender of ids.map((id) => `${channel}:${id}`)) {
      const days = unlessDamaged(() => usage.daysOf(sender)) ?? [];
      await Promise.all(
        days.map((row) => writer.request(usageScope(usageOfDay(agentId, row.day), row.shard), forgetUsage, row)),
      );
    }
  }
}
