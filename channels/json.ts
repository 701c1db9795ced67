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

/** Reads JSON that came from outside. */
export function parseJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new BadJsonError("The request is not valid JSON.");
  }
  if (isTooDeep(value, 1)) throw new BadJsonError(`JSON may nest at most ${MAX_JSON_DEPTH} levels deep.`);
  return value;
}
