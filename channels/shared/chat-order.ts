/** Keeps each chat's events in order where some wait for a look-up, and holds up no other chat. */
export class ChatOrder {
  /** The last event of each chat that waits. */
  readonly #waiting = new Map<string, Promise<unknown>>();

  /** Calls `use` once `prepared` is there and the chat's earlier events have had their call, at once if that is now. */
  async add<T, R>(chat: string, prepared: T | Promise<T>, use: (value: T) => R): Promise<Awaited<R>> {
    const earlier = this.#waiting.get(chat);
    if (!earlier && !(prepared instanceof Promise)) return await use(prepared);
    // What `use` returns is wrapped, so that the next event does not wait for it.
    const called = Promise.allSettled([prepared, earlier]).then(async () => ({ result: use(await prepared) }));
    this.#waiting.set(chat, called);
    const { result } = await called.finally(() => this.#waiting.get(chat) === called && this.#waiting.delete(chat));
    return await result;
  }
}
