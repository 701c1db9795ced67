import { z } from "zod";
import { isBlock } from "../config/key-path.ts";
import { UserError } from "../errors.ts";
import type { Gateway } from "../gateway.ts";
import { isSigned } from "../operator/operation.ts";
import { type Operation, type OperationName, OPERATIONS, type ResultOf } from "../operator/operations.ts";

/** Gives the gateway, and throws once that has been told to stop. */
export type Running = () => Gateway;

const BY = "the operator (library)";

export const limit = (byDefault: number): z.ZodDefault<z.ZodInt> => z.int().min(1).max(10_000).default(byDefault);

/** A misspelt field would be ignored, and a reply without its `chat` could reach somebody else. */
function strictly(shape: z.ZodType): z.ZodType {
  if (shape instanceof z.ZodObject) return shape.strict();
  return shape instanceof z.ZodUnion ? z.union((shape.options as z.ZodType[]).map(strictly)) : shape;
}

/** Of a value that fits none of its forms, zod itself says only that it is invalid. */
function inFirstForm(issue: z.core.$ZodIssue): z.core.$ZodIssue[] {
  if (issue.code !== "invalid_union" || !issue.errors[0]) return [issue];
  return issue.errors[0].flatMap(inFirstForm).map((inner) => ({ ...inner, path: [...issue.path, ...inner.path] }));
}

/** Callers are often plain JavaScript. `given` is the one argument of `method`, which may be left out. */
export function checked<Shape extends z.ZodType>(method: string, shape: Shape, given: unknown = {}): z.output<Shape> {
  const { data, error } = strictly(shape).safeParse(given);
  if (!error) return data as z.output<Shape>;
  const slips = error.issues
    .flatMap(inFirstForm)
    .map(({ path, message }) => `${z.core.toDotPath(path) || "its argument"}: ${message}`);
  throw new UserError(`${method}: ${slips.join("; ")}`);
}

/** The member `method` of the library, which takes what the route `/api/<name>` takes. */
export function operate<Name extends OperationName>(
  running: Running,
  method: string,
  name: Name,
): (given: unknown) => Promise<ResultOf<Name>> {
  return async (given) => {
    const operation: Operation<unknown, unknown> = OPERATIONS[name];
    const signed = isSigned(operation) && isBlock(given) ? { ...given, by: given.by ?? BY } : given;
    const input = checked(method, operation.input, signed);
    return (await operation.run(running().operator, input)) as ResultOf<Name>;
  };
}
