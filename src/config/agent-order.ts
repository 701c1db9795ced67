/**
 * Builds `agents.entries` from agents in the order declared. An object lists keys such as "7" first, whatever their
 * order was, so the default agent is marked if it would otherwise change.
 */
export function entriesKeepingDefault<T extends { default?: unknown }>(
  agents: readonly (readonly [id: string, agent: T])[],
): Record<string, T> {
  const defaultOf = (list: typeof agents): string | undefined =>
    (list.find(([, agent]) => agent.default === true) ?? list[0])?.[0];
  const entries = Object.fromEntries(agents);
  const intended = defaultOf(agents);
  if (defaultOf(Object.entries(entries)) === intended) return entries;
  return Object.fromEntries(
    agents.map(([id, agent]) => [
      id,
      id === intended || agent.default ? { ...agent, default: id === intended } : agent,
    ]),
  );
}
