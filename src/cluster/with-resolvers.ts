/** Restate's SDK calls `Promise.withResolvers`, which came with Node 22. It uses nothing else that Node 20 lacks. */
export function provideWithResolvers(): void {
  if ("withResolvers" in Promise) return;
  const value = (): object => {
    const resolvers = {};
    const promise = new Promise((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
    return { promise, ...resolvers };
  };
  Object.defineProperty(Promise, "withResolvers", { value, writable: true, configurable: true });
}
