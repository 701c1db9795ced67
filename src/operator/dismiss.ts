import type { AgentStore } from "../../storage/agent/store.ts";
import { isWaitingFailure, type Place, waitingFailures } from "../../storage/agent/unanswered.ts";
import type { Scope } from "../decisions/scope.ts";
import { NoSuchFailureError, parseRef } from "./refs.ts";
import type { RetryPorts } from "./retry.ts";

const AT_ONCE = 100;

type Ports = Pick<RetryPorts, "stores" | "reader" | "writer">;

/** The message keeps its fate, and can still be retried. */
export function dismiss(scope: Scope, { id }: { id: number }): void {
  const state = scope.messageState(id);
  const last = state?.timeline.at(-1);
  if (state && last)
    scope.updateMessage(state, { timeline: [...state.timeline.slice(0, -1), { ...last, dismissed: true }] });
}

async function dismissEvery({ writer }: Ports, { db }: AgentStore): Promise<number> {
  let count = 0;
  for (let before: Place | undefined = { at: Number.MAX_SAFE_INTEGER, id: 0 }; before;) {
    const found = waitingFailures(db, before, AT_ONCE);
    await Promise.all(found.map(({ sessionKey, id }) => writer.request(sessionKey, dismiss, { id })));
    count += found.length;
    before = found.at(-1);
  }
  return count;
}

/** Takes one failure, or all, off the count of what waits. */
export async function dismissFailures(
  ports: Ports,
  asked: { id: string } | { all: true },
): Promise<{ dismissed: number }> {
  const { stores, reader, writer } = ports;
  return reader.read("all", async () => {
    const agents = stores.openAll();
    if (!("id" in asked)) {
      const counts = await Promise.all(agents.map((store) => dismissEvery(ports, store)));
      return { dismissed: counts.reduce((sum, count) => sum + count, 0) };
    }
    const { agentId, kind, id } = parseRef(asked.id);
    const store = agents.find((one) => one.agentId === agentId);
    const state = kind === "message" ? store?.messages.stateOf(id) : undefined;
    if (!store || !state) throw new NoSuchFailureError(asked.id);
    if (!isWaitingFailure(store.db, id)) return { dismissed: 0 };
    await writer.request(state.sessionKey, dismiss, { id });
    return { dismissed: 1 };
  });
}
