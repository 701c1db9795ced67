/** A ban, by a block or by one entry of a `denyFrom`. */
export interface BanRow {
  channel: string;
  /** `null` stands for every account. */
  accountId: string | null;
  senderId: string;
}

export interface BlockRow extends BanRow {
  /** Their other IDs, which are blocked with it. */
  aliases: string[];
  senderName: string | null;
  reason: string | null;
  blockedAt: number;
}

export interface DeniedRow extends BanRow {
  /** The `denyFrom` that has the entry. */
  key: string;
}

export interface BanLists {
  /** The latest first. */
  blocks: BlockRow[];
  denyFrom: DeniedRow[];
}

export interface Blocked extends BlockRow {
  /** There was such a block already. */
  wasBlocked: boolean;
  /** What the operator may not have meant. */
  warning?: string;
}

export interface Unblocked {
  /** The blocks that were lifted. */
  blocks: BlockRow[];
  /** Why they are banned all the same. */
  warning?: string;
}

export interface BanTarget {
  channel: string;
  senderId: string;
  /** `null` names the block that is for all accounts. Unset, `block` makes that one, and `unblock` lifts any. */
  accountId?: string | null;
}

export interface BlockMethods {
  "console.block": { params: BanTarget & { reason?: string }; result: Blocked };
  "console.unblock": { params: BanTarget; result: Unblocked };
}
