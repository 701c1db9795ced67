const SCOPES_AT_ONCE = 16;

/** Works through the scopes several at a time. */
export async function forEachScope(scopes: string[], work: (scope: string) => Promise<unknown>): Promise<void> {
  const waiting = scopes.values();
  const worker = async (): Promise<void> => {
    for (const scope of waiting) await work(scope);
  };
  await Promise.all(Array.from({ length: SCOPES_AT_ONCE }, worker));
}
