/**
 * Makes `instanceof` hold for an error from another copy of this package, which a plugin may have installed.
 * A subclass is still told by its prototype, unless it is shared too.
 */
export function shareAcrossCopies(type: abstract new (...args: never[]) => Error, name: string): void {
  const mark = Symbol.for(`chartroom.${name}`);
  Object.defineProperty(type.prototype, mark, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: unknown, candidate: unknown): boolean {
      return this === type ? mark in Object(candidate) : Function.prototype[Symbol.hasInstance].call(this, candidate);
    },
  });
}
