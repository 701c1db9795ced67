import { accountKey } from "../../../machines/message.ts";
import { countWaitingFailures, unsentByAccount } from "../../../storage/agent/unanswered.ts";
import { unlessDamaged } from "../../../storage/damage.ts";
import type { BanLists } from "../../../visualizations/console/block-protocol.ts";
import { MOST_COUNTED, type Overview, type People, type StuckSends } from "../../../visualizations/console/protocol.ts";
import type { Gateway } from "../../gateway.ts";
import { lacksOwner } from "../../inbound/access/pairing.ts";
import { banLists } from "../../operator/blocks.ts";
import { isWorking } from "../../operator/live-view.ts";
import { pairingLists, rowOfRequest } from "../../operator/pairing-lists.ts";
import { countTasks } from "./tasks.ts";
import type { View } from "./watch.ts";

const MOST_UNSENT = 1000;
/** An unsent entry can hold a whole file, so they are read less often than the rest. */
const UNSENT_EVERY_MS = 1000;

function countFailures({ stores }: Gateway): number {
  const counts = stores.agents().map(({ db }) => unlessDamaged(() => countWaitingFailures(db, MOST_COUNTED)) ?? 0);
  return Math.min(
    MOST_COUNTED,
    counts.reduce((sum, count) => sum + count, 0),
  );
}

/** By `accountKey`. */
function unsentOfAccounts({ stores }: Gateway): Map<string, StuckSends> {
  const accounts = new Map<string, StuckSends>();
  for (const { db } of stores.agents()) {
    const rows = unlessDamaged(() => unsentByAccount(db, MOST_UNSENT)) ?? [];
    const isCut = rows.reduce((sum, { count }) => sum + count, 0) === MOST_UNSENT;
    for (const { count, since, error, ...account } of rows) {
      const known = accounts.get(accountKey(account)) ?? { unsent: 0, more: false };
      const oldest = since !== null && error !== null && since < (known.since ?? Infinity) && { since, error };
      accounts.set(accountKey(account), {
        ...known,
        ...oldest,
        unsent: known.unsent + count,
        more: known.more || isCut,
      });
    }
  }
  return accounts;
}

/** Channel health, pairing requests, and the counts of each fate and of what waits. */
export function overview(gateway: Gateway): View<Overview> {
  const { live, stores, setups, host, feed, clock } = gateway;
  let unsent = { at: -Infinity, accounts: new Map<string, StuckSends>() };
  return {
    subscribe(changed) {
      const subscription = live.subscribe(changed);
      const unfollow = host.reader.follow("all");
      feed.on("task", changed);
      return () => {
        subscription.unsubscribe();
        feed.off("task", changed);
        unfollow();
      };
    },
    read() {
      const now = clock.now();
      if (Math.abs(now - unsent.at) >= UNSENT_EVERY_MS) unsent = { at: now, accounts: unsentOfAccounts(gateway) };
      const { config, channels, fates } = live.getSnapshot().context;
      const { pairing } = stores.shared;
      const requests = setups.current.channels.all().flatMap(({ id }) => pairing.waiting(id, now));
      return {
        channels: Object.entries(channels).map(([key, health]) => {
          const stuck = unsent.accounts.get(key);
          return stuck && (stuck.error !== undefined || !isWorking(health)) ? { ...health, stuck } : health;
        }),
        pairing: requests.map(rowOfRequest),
        lacksOwner: lacksOwner(config, pairing.owners()) && pairing.mayMakeOwner(),
        fates,
        waiting: { pairing: requests.length, failures: countFailures(gateway), ...countTasks(stores.agents()) },
      };
    },
  };
}

/** Who is approved, rejected or banned. Nothing announces a change, so a watch's own recheck finds it. */
export function peopleView(gateway: Gateway): View<People & BanLists> {
  return {
    subscribe: () => () => {},
    read() {
      const { approved, rejected } = pairingLists(gateway.operator, gateway.clock.now());
      return { approved, rejected, ...banLists(gateway.config, gateway.stores.shared.blocks.list()) };
    },
  };
}
