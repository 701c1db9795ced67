import { UserError } from "../../errors.ts";
import { FieldError } from "../../rules/schedule.ts";

/** Puts the name of a field before what `read` finds wrong. */
export function inField<T>(field: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof UserError ? new FieldError(field, error.message) : error;
  }
}
