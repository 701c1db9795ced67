import type { Reason } from "../../../machines/fate.ts";
import type { Directives, SessionOverrides } from "../../../machines/settings.ts";
import type { Authority } from "../access/authority.ts";
import type { EffectiveSettings, StatusFacts } from "./status.ts";

export interface CommandContext {
  authority: Authority;
  overrides: SessionOverrides;
  effective: EffectiveSettings;
  /** Called only for `/status`. */
  status(): StatusFacts;
}

export type Control = { action: "stop" } | { action: "reset" } | { action: "compact"; focus?: string };

export interface Prompt {
  text: string;
  /** They apply to this message only. */
  directives: Directives;
  /** Joins the active run whatever the queue mode. */
  steer: boolean;
}

/** What to do about a message, in the order of the fields. */
export interface Outcome extends Reason {
  control?: Control;
  /** Replaces all of the session's overrides. */
  overrides?: SessionOverrides;
  /** Markdown for the sender. */
  answer?: string;
  prompt?: Prompt;
}
