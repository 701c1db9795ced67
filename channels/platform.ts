import type { InboundMessage } from "../machines/message.ts";
import type { AccountContext, ChannelDefinition } from "./contract.ts";
import type { Manual } from "./manual.ts";
import type { Naming } from "./naming.ts";
import type { RoomLayout } from "./room-layout.ts";
import type { ChannelTraits } from "./traits.ts";

export interface BuiltInChannel extends ChannelDefinition {
  platform: Platform;
  /** Imported on demand, so that the gateway never loads its text. */
  manual(): Promise<{ manual: Manual }>;
  /** Where OpenClaw kept how far each account had read. */
  legacyCursors?: {
    /** Among its plugins' entries, each of which has an account for its key. */
    namespace: string;
    /** In the state directory of a version that had no database. */
    folder: string;
    /** Its first group is the account. */
    fileName: RegExp;
    load(): Promise<{ importCursor: CursorImport }>;
  };
  /** Where OpenClaw kept the messages of rooms, among the entries of the plugin with the channel's ID. */
  legacyHistory?: { namespace: string; load(): Promise<{ historyFormat: HistoryFormat }> };
}

export interface HistoryFormat {
  /** The room whose entries have keys that begin so. */
  roomOf(prefix: string): { accountId: string; id: string } | undefined;
  /** A room's entries as the adapter would have handed them over, the bot's own too. `cursor` is the account's. */
  read(account: AccountContext, values: string[], cursor?: string): { messages: InboundMessage[]; unreadable: number };
}

/** The cursor that an account should have, given OpenClaw's and its own. Nothing if OpenClaw's has no use any more. */
export type CursorImport = (
  account: AccountContext,
  theirs: { value: unknown; savedAt: number },
  own: string | undefined,
) => Promise<{ cursor: string } | { problem: string } | undefined>;

/** What holds for a built-in channel's ID, also when a plugin or a test replaces the definition. */
export interface Platform {
  traits: Partial<ChannelTraits>;
  naming: Naming;
  /** Unset if its rooms are configured under `groups`. */
  rooms?: RoomLayout;
  /** Its settings have `direct`, with tool policies for direct chats. */
  listsDirectChats?: boolean;
  /** What a binding may call a room, or a thread or topic in one. */
  roomIdPattern?: RegExp;
  /** The optional fields of a binding that its messages have, and whether direct messages have them too. */
  bindingFields?: Partial<Record<"guildId" | "roles" | "teamId", "everywhere" | "inRooms">>;
  /** A key of `broadcast` that names no channel is one of its IDs. */
  ownsBareBroadcastKeys?: boolean;
  /** Prefixes that belong to its targets. They never select a channel. */
  targetPrefixes?: readonly string[];
  /** Where it takes deliveries on the gateway's own port, unless `webhookPath` is set. */
  webhookPath?: string;
  /** Values that OpenClaw allows for its keys, and what each acts as here. `effect` ends the warning. */
  standIns?: readonly { key: string; values: readonly Scalar[]; actsAs: Scalar; effect: string }[];
}

type Scalar = string | number | boolean;
