import { mayPass } from "../../../machines/failure.ts";
import type { AssistantMessage, CompactionEntry } from "../../../machines/transcript.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { withTimeout } from "../../clock.ts";
import { messageOf } from "../../errors.ts";
import { type Model, ModelError, type ModelRequest } from "../models/model.ts";
import { DeferredError } from "../outages.ts";
import { withoutRefused } from "../prompt/history.ts";
import { toModelMessages } from "../prompt/messages.ts";
import { summarise } from "../prompt/summarise.ts";
import { estimateTextTokens, estimateTokens, roomForRecent } from "../prompt/tokens.ts";
import { readWindow } from "../prompt/window.ts";
import { withoutPrivate } from "../workspace/private-history.ts";
import { callUnlessDown, failureOf } from "./model-failure.ts";
import { modelFor } from "./model-for.ts";
import type { Step } from "./step.ts";

const DEFAULT_KEEP_TOKENS = 20_000;
const DEFAULT_TIMEOUT_SECONDS = 180;

function sizeOf({ entry }: StoredEntry): number {
  if ("content" in entry) return estimateTokens([entry]);
  return entry.role === "marker" && entry.line ? estimateTextTokens(entry.text) : 0;
}

/**
 * The index of the first entry to keep. The tail starts at a user turn if one is within `keepTokens` of the end, and
 * otherwise at a model reply, so a tool call always stays with its result. Where everything would fit, only the last
 * turn is kept: a compaction that was asked for, or that a provider forced, has to make the prompt smaller.
 */
function firstKept(entries: readonly StoredEntry[], keepTokens: number): number {
  let start = entries.length;
  for (let tokens = 0; start > 0; start--) {
    tokens += entries.slice(start - 1, start).reduce((sum, stored) => sum + sizeOf(stored), 0);
    if (tokens > keepTokens) break;
  }
  const indexesOf = (role: string): number[] =>
    entries.flatMap(({ entry }, index) => (entry.role === role ? index : []));
  const turns = indexesOf("user");
  const replies = indexesOf("assistant");
  if (start <= (turns[0] ?? 0)) return turns.at(-1) ?? 0;
  const inTail = (index: number): boolean => index >= start;
  return turns.find(inTail) ?? replies.find(inTail) ?? Math.max(turns.at(-1) ?? 0, replies.at(-1) ?? 0);
}

/** The model that the config names for summaries, if any. */
function summaryModelOf({ turn }: Step): Model | undefined {
  const ref = turn.config.agents?.defaults?.compaction?.model;
  return ref === undefined ? undefined : turn.setup.runtime.resolve?.(ref);
}

async function writeSummary(step: Step): Promise<CompactionEntry | undefined> {
  const { ports, turn, run } = step;
  const settings = turn.config.agents?.defaults?.compaction ?? {};
  const sessionModel = modelFor(step);
  await sessionModel.prepare?.();
  // A history limit deletes nothing, so the turns that it hides are summarised too.
  const window = readWindow(step.store, step.session());
  // Every later turn of the session is shown the summary, whoever asks.
  const { summary: earlier, entries } = withoutRefused({
    ...window,
    entries: withoutPrivate(window.entries, turn.setup),
  });
  const keepTokens = Math.min(settings.keepRecentTokens ?? DEFAULT_KEEP_TOKENS, roomForRecent(sessionModel));
  // An overflow straight after a compaction shows that the model's real window has no room for that tail.
  const cut = firstKept(withoutRefused(window).entries, run.compactions > 0 ? 0 : keepTokens);
  const olderThan = (index: number): ReturnType<typeof toModelMessages> =>
    toModelMessages(entries.slice(0, index).map(({ entry }) => entry));
  // Asked to compact a single turn, summarise that turn: no run is in the middle of it.
  const takesAll = run.purpose === "compact" && olderThan(cut).length === 0;
  const messages = olderThan(takesAll ? entries.length : cut);
  if (messages.length === 0) return undefined;

  const summaryModel = summaryModelOf(step);
  const model = summaryModel ?? sessionModel;
  const call = (request: ModelRequest): Promise<AssistantMessage> =>
    summaryModel ? step.call(model, request) : callUnlessDown(step, model, request);
  const seconds = settings.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  const expired = (): Error =>
    new Error(`it took longer than ${seconds} s (agents.defaults.compaction.timeoutSeconds)`);
  const focus = run.purpose === "compact" ? turn.prompt.text : "";
  const { summary, usage, covered } = await withTimeout(ports.clock, seconds * 1000, expired, (signal) =>
    summarise(model, {
      earlier,
      messages,
      focus,
      call,
      mayGoOn: () => ports.meter.hasBudget(step.payer),
      cacheKey: turn.key,
      signal: AbortSignal.any([signal, step.signal]),
    }),
  );
  // A summary that a budget has cut off stands for the turns that it covers, or each day would pay for the same again.
  const isCovered = ({ entry }: StoredEntry, index: number): boolean =>
    entry.role === "user" && index <= cut && olderThan(index).length <= covered;
  const kept =
    covered < messages.length ? (entries.findLast(isCovered) ?? entries[0]) : takesAll ? undefined : entries[cut];
  const firstKeptId = kept?.id ?? (entries.at(-1)?.id ?? 0) + 1;
  const tokensBefore = entries.reduce((sum, stored) => sum + sizeOf(stored), estimateTextTokens(earlier ?? ""));
  return { role: "compaction", summary, firstKeptId, tokensBefore, usage };
}

/** Summarises the older part of the window. If that fails for good, history stays as it was. */
export async function compact(step: Step): Promise<void> {
  const { turn, run, ports } = step;
  let entry: CompactionEntry | undefined;
  let text: string;
  let passing: ModelError | undefined;
  try {
    entry = await writeSummary(step);
    text = entry
      ? `Compacted the conversation, which was about ${entry.tokensBefore} tokens.`
      : "There is nothing to compact yet.";
  } catch (error) {
    if (step.signal.aborted) return;
    if (!(error instanceof DeferredError))
      ports.log.warn({ session: turn.key }, `compaction failed: ${messageOf(error)}`);
    if (error instanceof ModelError && mayPass(error.failure)) passing = error;
    text = "Compaction failed, and the conversation is unchanged. Please try again.";
  }
  const notifies = run.purpose === "compact" || (entry && turn.config.agents?.defaults?.compaction?.notifyUser);
  const announcements = notifies ? [{ text, chunks: turn.chunks({ markdown: text, prefix: turn.prefix() }) }] : [];
  if (!passing) return step.report({ type: "compaction.finished" }, { entries: entry ? [entry] : [], announcements });

  if (summaryModelOf(step))
    return step.report({ ...failureOf(step, passing, undefined), ofSummaryModel: true }, { announcements });
  const model = modelFor(step);
  step.report(failureOf(step, passing, model), { failure: { provider: model.provider, detail: passing.message } });
}
