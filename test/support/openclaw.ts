export const T0 = Date.UTC(2026, 0, 5, 9);

export const jsonl = (lines) =>
  lines.map((line) => `${typeof line === "string" ? line : JSON.stringify(line)}\n`).join("");

export const header = (version = 3) => ({
  type: "session",
  version,
  id: "s1",
  timestamp: new Date(T0).toISOString(),
  cwd: "/",
});

export const user = (content) => ({ type: "message", message: { role: "user", content, timestamp: T0 } });

export const assistant = (content, more = {}) => ({
  type: "message",
  message: {
    role: "assistant",
    content: typeof content === "string" ? [{ type: "text", text: content }] : content,
    api: "anthropic-messages",
    provider: "anthropic",
    model: "older",
    usage: { input: 10, output: 2 },
    stopReason: "stop",
    timestamp: T0,
    ...more,
  },
});

/** The entries with the IDs `e1`, `e2`…, each a child of the one before unless it says otherwise. */
export const chained = (entries) =>
  entries.map((entry, index) => ({
    id: `e${index + 1}`,
    parentId: index === 0 ? null : `e${index}`,
    timestamp: new Date(T0 + 1000 * index).toISOString(),
    ...entry,
  }));

export const transcript = (...entries) => jsonl([header(), ...chained(entries)]);

/** The files of an agent whose main session holds these entries. */
export const agentFiles = (agentId, entries = [user("hello"), assistant("hi")], row = {}) => ({
  [`agents/${agentId}/sessions/sessions.json`]: {
    [`agent:${agentId}:main`]: { sessionId: "s1", updatedAt: T0, ...row },
  },
  [`agents/${agentId}/sessions/s1.jsonl`]: transcript(...entries),
});
