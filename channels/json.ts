/** The most that one request, frame or webhook may hold. */
export const MAX_REQUEST_BYTES = 1024 * 1024;
/** Parsing copes with any depth, but validating and storing recurse. */
export const MAX_JSON_DEPTH = 64;

/** The message says what is wrong, and holds nothing of the input. */
export class BadJsonError extends Error {
  override readonly name = "BadJsonError";
}

function isTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth > MAX_JSON_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

/** The value that `text` holds, or `otherwise` if it is not JSON. */
export function jsonIn(text: string, otherwise?: unknown): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return otherwise;
  }
}

/** Reads JSON that came from outside. */
export function parseJson(text: string): unknown {
  const value = jsonIn(text);
  if (value === undefined) throw new BadJsonError("The request is not valid JSON.");
  if (isTooDeep(value, 1)) throw new BadJsonError(`JSON may nest at most ${MAX_JSON_DEPTH} levels deep.`);
  return value;
}
