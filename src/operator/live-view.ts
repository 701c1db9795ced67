import { createStore } from "@xstate/store";
import type { Fate } from "../../machines/fate.ts";
import { accountKey } from "../../machines/message.ts";
import type { Config } from "../config/schema.ts";
import type { ChannelHealth } from "../connections/connection.ts";

export const isWorking = ({ state }: Pick<ChannelHealth, "state">): boolean =>
  state === "connected" || state === "standby";

export interface LiveState {
  config: Config;
  /** By `<channel>/<accountId>`. */
  channels: Record<string, ChannelHealth>;
  /** How many messages have reached each fate since the process started. */
  fates: Partial<Record<Fate, number>>;
}

/** The operator's view of the running gateway, and the config in force. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- the store's type is inferred from its events
export function createLiveView(config: Config) {
  const context: LiveState = { config, channels: {}, fates: {} };
  return createStore({
    context,
    on: {
      configChanged: (state, changed: { config: Config }) => ({ ...state, config: changed.config }),
      channelRemoved: (state, account: Pick<ChannelHealth, "channel" | "accountId">) => {
        const { [accountKey(account)]: _removed, ...channels } = state.channels;
        return { ...state, channels };
      },
      channelChanged: (state, { health }: { health: ChannelHealth }) => ({
        ...state,
        channels: { ...state.channels, [accountKey(health)]: health },
      }),
      fateReached: (state, { fate }: { fate: Fate }) => ({
        ...state,
        fates: { ...state.fates, [fate]: (state.fates[fate] ?? 0) + 1 },
      }),
    },
  });
}

export type LiveView = ReturnType<typeof createLiveView>;
