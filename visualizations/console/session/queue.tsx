import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { SessionContext } from "../../../machines/session/context.ts";
import { plural } from "../format.ts";
import { useValue } from "../hooks.ts";
import { Empty, Panel } from "../parts.tsx";
import type { MessageLog } from "./message-log.ts";

export function Queue({ context, log }: { context: SessionContext; log: MessageLog }): VNode {
  const { run, queue, batches, overflow, unheard = [] } = context;
  const dropped = overflow.reduce((sum, { count }) => sum + count, 0);
  const places: (readonly [string, { id: number; messages: readonly number[] }])[] = [
    ...(run?.inputs ?? []).map((input) => ["in the run", input] as const),
    ...queue.map((input) => [`waits to ${input.queue.mode}`.replace("to followup", "its turn"), input] as const),
    ...batches.map(({ input }) => ["debouncing", input] as const),
    ...unheard.map(({ id }) => ["waits for a transcript", { id, messages: [id] }] as const),
  ];
  const { rows } = useValue(log.state);
  useEffect(
    () =>
      log.need(
        "queue",
        places.flatMap(([, { messages }]) => messages),
      ),
    [log, context],
  );
  const textOf = (id: number): string => rows.get(id)?.text ?? `Message ${id}`;

  return (
    <Panel
      title="Queue"
      class="queue"
      tools={<span class="muted">{queue.length + batches.length + unheard.length} waiting</span>}
    >
      <div class="scroll">
        {places.length === 0 && <Empty>Nothing waits and nothing runs.</Empty>}
        <ul class="rows">
          {places.map(([place, input]) => (
            <li key={input.id}>
              <bdi class="grow clip">{input.messages.map(textOf).join(" · ")}</bdi>
              <span class="figure muted">{place}</span>
            </li>
          ))}
          {dropped > 0 && <li class="muted">{plural(dropped, "message")} overflowed, to be summarised</li>}
        </ul>
      </div>
    </Panel>
  );
}
