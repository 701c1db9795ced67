import type { Overview } from "../../../visualizations/console/protocol.ts";
import type { Gateway } from "../../gateway.ts";
import { lacksOwner } from "../../inbound/access/pairing.ts";
import type { View } from "./watch.ts";

/** Channel health, pairing requests and the count of each fate. */
export function overview({ live, stores, setups, clock }: Gateway): View<Overview> {
  return {
    subscribe(changed) {
      const subscription = live.subscribe(changed);
      return () => subscription.unsubscribe();
    },
    read() {
      const { config, channels, fates } = live.getSnapshot().context;
      const { pairing } = stores.shared;
      const requests = setups.current.channels.all().flatMap(({ id }) => pairing.requests(id, clock.now()));
      return {
        channels: Object.values(channels),
        pairing: requests.map(({ replyTo: _to, messageId: _id, ...request }) => request),
        lacksOwner: lacksOwner(config, pairing.owners()),
        fates,
      };
    },
  };
}
