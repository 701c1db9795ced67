import type { BuiltInChannel } from "../../../channels/platform.ts";
import { type InboundMessage, sourceKey } from "../../../machines/message.ts";
import { MessageCache } from "../../../storage/legacy/message-cache.ts";
import type { Connection } from "../../../storage/sqlite.ts";
import { enabledAccounts } from "../../config/accounts.ts";
import { normaliseAccountId } from "../../config/ids.ts";
import { messageOf } from "../../errors.ts";
import { historyLimit } from "../../routing/history-limits.ts";
import { counted } from "../report.ts";
import type { Context } from "./context.ts";
import { overhear } from "./overhear.ts";
import { accountInWords, quoted } from "./report.ts";

/** OpenClaw looks this far back in a room, over all its topics, unless `historyLimit` is higher. */
const LOOK_BACK = 256;

function byThread(messages: InboundMessage[]): InboundMessage[][] {
  const threads = new Map<string, InboundMessage[]>();
  for (const message of messages)
    threads.set(sourceKey(message), [...(threads.get(sourceKey(message)) ?? []), message]);
  return [...threads.values()];
}

/** Makes what OpenClaw overheard in each room that room's pending history. It holds one room in memory at a time. */
export async function importHistory(context: Context, copy: Connection): Promise<void> {
  const { config, registry, env, report } = context;
  for (const account of enabledAccounts(config, registry, env)) {
    const { channel, id: accountId } = account;
    const { legacyHistory }: Partial<BuiltInChannel> = registry.get(channel) ?? {};
    const limit = historyLimit(config, registry.traits(channel), { channel, accountId }).value;
    if (!legacyHistory || limit === 0) continue;
    const cache = new MessageCache(copy, channel, legacyHistory.namespace);
    const { historyFormat } = await legacyHistory.load();
    const asked = context.forAdapter(account);
    const done = new Set<string>();
    for (const prefix of cache.prefixes()) {
      const room = historyFormat.roomOf(prefix);
      if (!room || normaliseAccountId(room.accountId) !== accountId || done.has(room.id)) continue;
      done.add(room.id);
      const what = `What was overheard in ${quoted(room.id)} on ${accountInWords(channel, accountId)}`;
      try {
        const values = cache.latest(prefix, Math.max(LOOK_BACK, limit));
        const { messages, unreadable } = historyFormat.read(
          asked,
          values,
          context.shared.cursors.get(channel, accountId),
        );
        if (unreadable > 0)
          report.warnings.push(`${what} lacks ${counted(unreadable, "message")} that cannot be read.`);
        const added = byThread(messages).reduce((sum, thread) => sum + overhear(context, thread, limit), 0);
        if (added > 0) context.count(report.overheard, "new", what, added);
      } catch (error) {
        report.errors.push(`${what}: ${messageOf(error)}`);
      }
    }
  }
}
