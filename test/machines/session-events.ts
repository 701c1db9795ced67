// Events for the session machine. The sender adds `at`, and `step` to a result.

export function message(id, options = {}) {
  const {
    mode = "steer",
    drop = "summarize",
    cap = 9,
    debounceMs = 500,
    sender = "ana",
    hold,
    limits,
    ...facts
  } = options;
  const input = {
    id,
    messages: [id],
    kind: "request",
    source: "a",
    sender,
    inRoom: false,
    permissions: "all",
    visibleReplies: "automatic",
    muted: false,
    queue: { mode, debounceMs, cap, drop },
    limits: { timeoutMs: 60_000, maxSteps: 2, models: 2, ...limits },
    ...facts,
  };
  return { type: "message", input, sender, hold };
}

export const final = (kind, substantive = false, more = {}) => ({
  type: "model.answered",
  final: { kind, substantive, digest: "same", ...more },
});

/** A `chance` of a half gives a pause no jitter. */
export const failed = (failure, more = {}) => ({ type: "model.failed", failure, chance: 0.5, ...more });

export const calls = (...effects) => ({
  type: "model.calledTools",
  calls: effects.map((effect, index) => ({ id: `c${index}`, effect })),
});

/** What a gateway adds to a failure, so that the run can wait for its provider. */
export const outage = (since, model = "p/m", waitMs = 900_000) => ({ outage: { model, since, waitMs } });

/** A message as the first release made it, which names no sender. */
export function formatOne(id, options) {
  const event = message(id, options);
  return { ...event, input: { ...event.input, sender: undefined } };
}
