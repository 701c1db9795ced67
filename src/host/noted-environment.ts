import type { Environment } from "../../channels/contract.ts";

/** An adapter's variables. It notes which of them are read, so that a change to any other costs no reconnect. */
export class NotedEnvironment {
  readonly variables: Environment;
  readonly #latest: Record<string, string | undefined>;
  readonly #read = new Set<string>();

  constructor(env: Environment) {
    this.#latest = { ...env };
    this.variables = new Proxy(this.#latest, {
      get: (latest, name: string) => (this.#read.add(name), latest[name]),
    });
  }

  /** Takes the new values, unless one that was read has changed. */
  tryUpdate(env: Environment): boolean {
    if ([...this.#read].some((name) => env[name] !== this.#latest[name])) return false;
    for (const name of Object.keys({ ...this.#latest, ...env })) this.#latest[name] = env[name];
    return true;
  }
}
