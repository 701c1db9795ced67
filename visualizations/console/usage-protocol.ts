import type { Balance, Counts, NamedCounts } from "../../machines/usage.ts";

export const USAGE_GROUPS = ["day", "agent", "model", "sender"] as const;
export type UsageGroup = (typeof USAGE_GROUPS)[number];

export interface UsageQuery {
  /** The first and last day, as `YYYY-MM-DD`. By default it ends today. */
  from?: string;
  to?: string;
  /** How many days it covers, in place of `from`. The default is 30. */
  days?: number;
  /** The lists to make. By default, all four. */
  by?: UsageGroup[];
  agentId?: string;
  /** As `provider/model`. */
  model?: string;
  /** As `<channel>:<id>`. */
  sender?: string;
  /** How many senders to list. The default is 20. */
  limit?: number;
}

export interface UsageReport {
  from: string;
  to: string;
  /** The zone in which a day begins. */
  timeZone: string;
  total: Counts;
  /** Days are in order, and the others are the dearest first. A day with no call is left out. */
  by: Partial<Record<UsageGroup, NamedCounts[]>>;
  /** There are more senders than the limit. */
  hasMoreSenders: boolean;
  /** As they stand now. `name` is the agent or the sender, and a sender's are given only if the query names them. */
  budgets: (Balance & { name?: string })[];
}

export interface UsageMethods {
  "console.usage": { params: UsageQuery; result: UsageReport };
}
