import { agentConfig } from "../../config/agents.ts";
import { own } from "../../config/setting.ts";
import { messageOf } from "../../errors.ts";
import { refOf } from "../model-choices.ts";
import type { CacheRetention, Model, ModelRequest } from "../models/model.ts";
import type { ImageTaker } from "../models/shape/images.ts";
import type { PdfTaker } from "../models/shape/pdfs.ts";
import { fetchAttachments } from "../prompt/attachments.ts";
import { conversationFor } from "../prompt/conversation.ts";
import { shownHistory } from "../prompt/history.ts";
import { withShownImages } from "../prompt/images.ts";
import { withShownPdfs } from "../prompt/pdfs.ts";
import { systemPrompt } from "../prompt/system.ts";
import { estimateTextTokens, estimateTokens, estimateToolTokens, roomForRecent } from "../prompt/tokens.ts";
import { type Window, windowFor } from "../prompt/window.ts";
import { workspacePrompt } from "../prompt/workspace.ts";
import type { OfferedTool } from "../tools/tool.ts";
import { toolsFor } from "../tools/toolbox.ts";
import type { Turn } from "../turn.ts";
import { accessOf } from "../workspace/access.ts";
import { withoutPrivate } from "../workspace/private-history.ts";
import type { Step } from "./step.ts";

/** A request that is ready to be made, and what it was made from. */
export interface Prepared {
  request: Omit<ModelRequest, "onDelta" | "tools"> & { tools: OfferedTool[]; estimatedTokens: number };
  window: Window;
  /** The size of the last prompt, as its provider counted it. */
  measuredTokens: number;
}

export function cacheRetention(turn: Pick<Turn, "config" | "agentId">, model: Model): CacheRetention | undefined {
  const { config, agentId } = turn;
  const { defaults } = config.agents ?? {};
  const levels = [agentConfig(config, agentId), own(defaults?.models, refOf(model)), defaults];
  return levels.find((level) => level?.params?.cacheRetention)?.params?.cacheRetention;
}

export async function prepareRequest(step: Step, model: Model & Partial<ImageTaker & PdfTaker>): Promise<Prepared> {
  const { ports, turn, run, signal } = step;
  const [allowed] = await Promise.all([toolsFor(step), model.prepare?.()]);
  const session = step.session();
  const window = windowFor(step, session);
  const room = roomForRecent(model);
  await fetchAttachments(step, window, room);
  const tools = allowed.filter((tool) => tool.isOfUse?.(window.entries) !== false);
  const system = systemPrompt(turn, run.lead, workspacePrompt(step, model, tools));
  const visible = accessOf(step).isPrivate ? window.entries : withoutPrivate(window.entries, turn.setup);
  const shown = shownHistory({ ...window, entries: visible }, turn.id, run.history);
  const leftOut = (what: string) => (error: unknown) =>
    ports.log.warn({ session: turn.key }, `${what} is left out, because it cannot be read: ${messageOf(error)}`);
  const withPdfs = withShownPdfs(shown.entries, { turn: turn.id, model, room, onUnreadable: leftOut("a PDF's file") });
  const entries = withShownImages(withPdfs, { turn: turn.id, model, onUnreadable: leftOut("an image") });
  const messages = conversationFor(step, session, { ...shown, entries });
  const request = {
    system,
    messages,
    tools,
    cacheKey: turn.key,
    cacheRetention: cacheRetention(turn, model),
    estimatedTokens: estimateTextTokens(system) + estimateToolTokens(tools) + estimateTokens(messages, model.pdfLimits),
    thinking: turn.thinkingOn(model),
    signal,
    onWarning: (warning: string) => ports.log.warn({ session: turn.key }, warning),
  };
  return { request, window, measuredTokens: session.contextTokens };
}
