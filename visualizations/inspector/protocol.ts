export interface InspectionChoice {
  /** Without one, the sessions that are at work now or later. */
  sessionKey?: string;
  /** Sends real IDs, and each message's text. */
  reveal: boolean;
}

/** Relative to the gateway's address. Each frame of the socket is one event of `@statelyai/inspect`. */
export const PAGE_PATH = "inspector";
export const SOCKET_PATH = "ws/inspector";

/** The inspector never forgets an actor. */
export const MAX_SESSIONS = 100;
/** The type of an event that the router is shown to get, once, when a session is first left out. */
export const SESSIONS_LEFT_OUT = "inspector.sessionsLeftOut";

/** The choice travels in the socket's query and in the page's fragment. */
export function toParams({ sessionKey, reveal }: InspectionChoice): URLSearchParams {
  return new URLSearchParams({
    ...(sessionKey !== undefined && { session: sessionKey }),
    ...(reveal && { reveal: "1" }),
  });
}

export function fromParams(params: URLSearchParams): InspectionChoice {
  return { sessionKey: params.get("session") ?? undefined, reveal: params.get("reveal") === "1" };
}
