/** Whoever wrote during a short break in the connection is still waiting for an answer. */
const BREAK_MS = 60_000;

/** For `predatesConnection`, on a platform that hands over all that has piled up. */
export function predates(connectedAt: number, sentAt: number | null | undefined): true | undefined {
  return (sentAt || Infinity) < connectedAt - BREAK_MS || undefined;
}
