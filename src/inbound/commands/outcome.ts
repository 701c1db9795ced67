import type { Reason } from "../../../machines/fate.ts";
import type { Directives, SessionOverrides } from "../../../machines/settings.ts";
import type { ModelChoices } from "../../agent/model-choices.ts";
import type { Configured, Restrictions } from "../../rules/guests.ts";
import type { Authority } from "../../rules/access/authority.ts";
import type { EffectiveSettings, StatusFacts } from "./status.ts";

export interface CommandContext {
  authority: Authority;
  restrictions: Restrictions;
  /** The settings with no directive laid over them. */
  configured: Configured;
  overrides: SessionOverrides;
  effective: EffectiveSettings;
  models: ModelChoices;
  /** Called only for `/status`, with the model that the session has chosen. */
  status(model: string | undefined): Omit<StatusFacts, "thinking">;
  /** The answer to `/usage`. */
  usage(): string;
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
