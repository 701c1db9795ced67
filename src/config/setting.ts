/** A value, and the config key that it came from or that would change it. */
export interface Setting<T> {
  value: T;
  key: string;
}

export type Candidate<T> = readonly [key: string, value: T | undefined];

/** The first candidate that is set. The fallback is reported under the last, most general key. */
export function firstSet<T>(candidates: readonly Candidate<T>[], fallback: T): Setting<T> {
  for (const [key, value] of candidates) if (value !== undefined) return { value, key };
  return { value: fallback, key: candidates.at(-1)?.[0] ?? "" };
}

/** Looks up a name that came from outside, which must not reach `Object.prototype`. */
export function own<T>(map: Readonly<Record<string, T>> | undefined, name: string): T | undefined {
  return map !== undefined && Object.hasOwn(map, name) ? map[name] : undefined;
}

/** The value under `key`, which `create` makes the first time. */
export function getOrCreate<K, V>(map: Map<K, V>, key: K, create: () => NoInfer<V>): V {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}

/** Computes something once for each config, or each of any other immutable object. */
export function oncePer<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const cache = new WeakMap<K, V>();
  return (key) => {
    const value = cache.get(key) ?? compute(key);
    cache.set(key, value);
    return value;
  };
}
