import { hash } from "node:crypto";
import { platformId } from "../../channels/fields.ts";
import { UserError } from "../errors.ts";

const LONGEST_KEY = 256;

/** A blank one counts as none. */
export const idempotencyKey = platformId.refine(
  (key) => key.length <= LONGEST_KEY,
  `expected at most ${LONGEST_KEY} characters`,
);

/** Keys and requests are stored as digests, which are short and hold nobody's words. */
export const digestOf = (...parts: unknown[]): string => hash("sha256", JSON.stringify(parts)).slice(0, 32);

export class KeyReusedError extends UserError {
  override readonly name = "KeyReusedError";

  constructor() {
    super("idempotencyKey: it has been used for a different request. Repeat that request exactly, or use a new key.");
  }
}
