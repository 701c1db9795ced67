import { vi } from "vitest";

/** Replaces a method or guard with one that is given the real one first. */
export function plant(object, name, replacement) {
  const real = object[name];
  vi.spyOn(object, name).mockImplementation(function (...values) {
    return replacement.call(this, (...changed) => real.apply(this, changed), ...values);
  });
}
