import { z } from "zod";
import type { AgentStore } from "../../storage/agent/store.ts";
import type { BanLists, BanTarget, Blocked, Unblocked } from "../../visualizations/console/block-protocol.ts";
import type {
  Approval,
  PairingRow,
  People,
  Rejection,
  Revocation,
  UnansweredFilter,
  UnansweredPage,
} from "../../visualizations/console/protocol.ts";
import type { ApprovalView, DraftView, TakeoverView } from "../../visualizations/console/task-protocol.ts";
import { SHARED_SCOPE } from "../decisions/scope-keys.ts";
import { currentBans } from "../operator/blocks.ts";
import type { PersonExport } from "../operator/deletion/export.ts";
import type { Forgotten } from "../operator/deletion/operations.ts";
import type { Who } from "../operator/deletion/subject.ts";
import { type Failure, failuresIn } from "../operator/failures.ts";
import { pairingLists } from "../operator/pairing-lists.ts";
import type { Retried } from "../operator/retry.ts";
import { TASK_LISTS, type TaskQuery } from "../operator/tasks.ts";
import { unansweredPage, unansweredQuery } from "../operator/unanswered.ts";
import { checked, limit, operate, type Running } from "./arguments.ts";

/** Oldest first: those that wait, or with `all` the newest, answered or not. The default `limit` is 1000. */
type TaskList<View> = (options?: { all?: boolean; limit?: number }) => Promise<View[]>;

interface Answer {
  id: string;
  /** Who is recorded as having answered. */
  by?: string;
}

interface OnChannel {
  channel: string;
  /** By default, any of the channel's. */
  accountId?: string;
}

/** What waits for a person, and the people who write. */
export interface Inbox {
  /** Tool calls that run only if a person approves. The first answer wins, and any other rejects. */
  approvals: {
    list: TaskList<ApprovalView>;
    approve(options: Answer): Promise<ApprovalView>;
    /** The model is told the `reason`. */
    deny(options: Answer & { reason?: string }): Promise<ApprovalView>;
  };
  /** Replies that are held for review. */
  drafts: {
    list: TaskList<DraftView>;
    /** With `text`, that is sent in its place. */
    send(options: Answer & { text?: string }): Promise<DraftView>;
    discard(options: Answer & { reason?: string }): Promise<DraftView>;
  };
  takeovers: { list: TaskList<TakeoverView> };
  /** Messages whose turn failed, and sends that were given up. */
  failures: {
    /** The newest, oldest first. The default `limit` is 100. */
    list(options?: { limit?: number }): Promise<Failure[]>;
    /** A page of all that got no answer, refusals included, the newest first. `before` is the last page's `next`. */
    unanswered(options?: { fate?: UnansweredFilter; before?: string; limit?: number }): Promise<UnansweredPage>;
    retry(options: { id: string }): Promise<Retried>;
    /** Takes it off the count of what waits. It can still be retried. */
    dismiss(options: { id: string } | { all: true }): Promise<{ dismissed: number }>;
  };
  pairing: {
    list(): Promise<People & { waiting: PairingRow[] }>;
    /** With `notify`, the sender is told. */
    approve(options: OnChannel & { code: string; notify?: boolean }): Promise<Approval>;
    reject(options: OnChannel & { code: string }): Promise<Rejection>;
    revoke(options: OnChannel & { senderId: string }): Promise<Revocation>;
  };
  bans: {
    /** The blocks, and the entries of each `denyFrom`. */
    list(): Promise<BanLists>;
    /** The `reason` is a note for operators. */
    block(options: BanTarget & { reason?: string }): Promise<Blocked>;
    unblock(options: BanTarget): Promise<Unblocked>;
  };
  people: {
    /** All that is stored of a person, with their files. */
    export(options: Who): Promise<PersonExport>;
    /** Removes that for good. Without `yes` it changes nothing, and says what it would remove. */
    forget(options: Who & { yes?: boolean }): Promise<Forgotten>;
  };
}

const taskShape = z.object({ all: z.boolean().optional(), limit: limit(1000) });

export function inboxOf(running: Running): Inbox {
  /** A member that reads every agent's store. */
  const reading =
    <Shape extends z.ZodType, Found>(
      method: string,
      shape: Shape,
      read: (stores: readonly AgentStore[], query: z.output<Shape> & { now: number }) => Found,
    ) =>
    async (given?: unknown): Promise<Found> => {
      const query = checked(method, shape, given) as z.output<Shape> & object;
      const { host, stores, clock } = running();
      return host.reader.read("all", () => read(stores.openAll(), { ...query, now: clock.now() }));
    };
  const tasks = <View>(
    name: string,
    list: (stores: readonly AgentStore[], query: TaskQuery) => View[],
  ): TaskList<View> => reading(`${name}.list`, taskShape, list);

  return {
    approvals: {
      list: tasks("approvals", TASK_LISTS.approvals),
      approve: operate(running, "approvals.approve", "approvals/approve"),
      deny: operate(running, "approvals.deny", "approvals/deny"),
    },
    drafts: {
      list: tasks("drafts", TASK_LISTS.drafts),
      send: operate(running, "drafts.send", "drafts/send"),
      discard: operate(running, "drafts.discard", "drafts/discard"),
    },
    takeovers: { list: tasks("takeovers", TASK_LISTS.takeovers) },
    failures: {
      list: reading("failures.list", z.object({ limit: limit(100) }), (stores, query) =>
        failuresIn(stores, query.limit),
      ),
      unanswered: reading("failures.unanswered", unansweredQuery, (_, query) =>
        unansweredPage(running().operator, query, query.now),
      ),
      retry: operate(running, "failures.retry", "failed/retry"),
      dismiss: operate(running, "failures.dismiss", "failed/dismiss"),
    },
    pairing: {
      async list() {
        const { host, operator, clock } = running();
        return host.reader.read([SHARED_SCOPE], () => pairingLists(operator, clock.now()));
      },
      approve: operate(running, "pairing.approve", "pairing/approve"),
      reject: operate(running, "pairing.reject", "pairing/reject"),
      revoke: operate(running, "pairing.revoke", "pairing/revoke"),
    },
    bans: {
      list: async () => currentBans(running().operator),
      block: operate(running, "bans.block", "block"),
      unblock: operate(running, "bans.unblock", "unblock"),
    },
    people: {
      export: operate(running, "people.export", "people/export"),
      forget: operate(running, "people.forget", "people/forget"),
    },
  };
}
