import { z } from "zod";
import { lenientFields, secretFields } from "../../channels/fields.ts";

export type Schema = z.core.$ZodType;

/** A schema, and all that it wraps or offers as alternatives. */
function formsOf(schema: Schema): Schema[] {
  if (schema instanceof z.ZodUnion) return [schema, ...schema.options.flatMap(formsOf)];
  if (schema instanceof z.ZodPipe) {
    return [schema, ...formsOf(schema.in instanceof z.ZodTransform ? schema.out : schema.in)];
  }
  const { def } = schema._zod;
  return "innerType" in def && def.innerType instanceof z.ZodType ? [schema, ...formsOf(def.innerType)] : [schema];
}

export function isSecret(schema: Schema): boolean {
  return formsOf(schema).some((form) => secretFields.get(form) !== undefined);
}

export function isLenient(schema: Schema): boolean {
  return formsOf(schema).some((form) => lenientFields.has(form));
}

/** Whether a number and its digits in quotes would both do. */
export function takesText(schema: Schema): boolean {
  const forms = formsOf(schema);
  const has = (kind: typeof z.ZodString | typeof z.ZodNumber | typeof z.ZodUnknown): boolean =>
    forms.some((form) => form instanceof kind);
  return has(z.ZodUnknown) || (has(z.ZodString) && has(z.ZodNumber));
}

export interface Keys {
  named: Record<string, Schema>;
  /** The schema of any other key, if others are allowed. */
  others?: Schema;
}

/** The keys that an object may have, or nothing if the schema does not describe an object. */
export function keysOf(schema: Schema): Keys | undefined {
  const alternatives = formsOf(schema).flatMap((form): Keys[] => {
    if (form instanceof z.ZodRecord) return [{ named: {}, others: form.valueType }];
    if (form instanceof z.ZodUnknown || form instanceof z.ZodAny) return [{ named: {}, others: form }];
    if (!(form instanceof z.ZodObject)) return [];
    const { shape, catchall }: z.core.$ZodObjectDef = form.def;
    return [{ named: shape, others: catchall instanceof z.ZodNever ? undefined : catchall }];
  });
  if (alternatives.length === 0) return undefined;
  return alternatives.reduce((all, { named, others }) => ({
    named: { ...all.named, ...named },
    others: all.others ?? others,
  }));
}

export function elementOf(schema: Schema): Schema {
  return formsOf(schema).find((form) => form instanceof z.ZodArray)?.element ?? z.unknown();
}
