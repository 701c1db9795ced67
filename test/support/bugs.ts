import { onTestFinished, vi } from "vitest";

/** Until the test ends, a method throws for the calls that `breaks` picks. */
export function breakOn(object, method, breaks = () => true) {
  const real = object[method];
  const spy = vi.spyOn(object, method).mockImplementation(function (...values) {
    if (breaks.apply(this, values)) throw new Error("a planted bug");
    return real.apply(this, values);
  });
  onTestFinished(() => spy.mockRestore());
}
