import { setup } from "xstate";
import type { SessionContext } from "./context.ts";
import type { SessionEffect, SessionEvent } from "./events.ts";

/** The session's types, which its actions and guards are written against. */
export const session = setup({
  types: {
    context: {} as SessionContext,
    events: {} as SessionEvent,
    emitted: {} as SessionEffect,
    tags: {} as "wantsSlot" | "holdsSlot",
  },
});

export interface GuardArgs {
  context: SessionContext;
  event: SessionEvent;
}

export type Guards = Record<string, (args: GuardArgs) => boolean>;
