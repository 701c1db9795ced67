/**
 * A machine's timers, as absolute times. They live in context because a restored actor never fires its `after`
 * timers. The host keeps an alarm on the earliest and reports it as a `timer.<name>` event.
 */
export type Deadlines<Name extends string> = Partial<Record<Name, number>>;

export type TimerEvent<Name extends string> = { [N in Name]: { type: `timer.${N}`; due: number } }[Name];

/** Machines have no clock, so every event says when it happened. */
export type Timed<Event> = Event & { at: number };

export function withDeadline<Name extends string>(
  deadlines: Deadlines<Name>,
  name: Name,
  due: number | undefined,
): Deadlines<Name> {
  const next = { ...deadlines };
  if (due === undefined) delete next[name];
  else next[name] = due;
  return next;
}

/** False for an alarm that rang for a deadline which has since moved. */
export function isDue(deadlines: Deadlines<string>, event: { type: string; due?: number }): boolean {
  return event.due !== undefined && deadlines[event.type.slice("timer.".length)] === event.due;
}

export function earliest<Name extends string>(deadlines: Deadlines<Name>): TimerEvent<Name> | undefined {
  let first: { type: string; due: number } | undefined;
  for (const [name, due] of Object.entries<number | undefined>(deadlines)) {
    if (due !== undefined && due < (first?.due ?? Infinity)) first = { type: `timer.${name}`, due };
  }
  return first as TimerEvent<Name> | undefined;
}

/** Not a spread: on Node 20, `{ ...event, at }` gives each copy a hidden class of its own, which slows all who read it. */
export function timed<Event extends object>(event: Event, at: number): Event & { at: number } {
  return Object.assign({}, event, { at });
}
