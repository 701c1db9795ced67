import { z } from "zod";

export const INEXACT_NUMBER = "this number cannot be read exactly: put it in quotes";

/** A platform ID. People write numeric ones without quotes, which is fine until JSON starts rounding them. */
export const platformId = z
  .union([z.string(), z.number()], { error: "expected an ID, as a string or a number" })
  .refine((id) => typeof id === "string" || Number.isSafeInteger(id), { error: INEXACT_NUMBER })
  .transform((id) => String(id).trim());

/** One sender. A pattern would match nobody, and the person whom it was written for would get in. */
export const exactSender = platformId
  .refine((id) => id !== "", { error: "expected a sender's ID" })
  .refine((id) => !/[*?]/.test(id), { error: 'a ban takes one exact ID, and no "*" or other pattern' });

export const count = z.int().min(0);
/** A wait in seconds. Ten years keep its end a date. */
export const longWait = z.number().min(0).max(315_360_000);
export const positive = z.int().min(1);

// A plugin may take `secret` from another copy of this package, so all copies share one registry.
const SECRET_FIELDS = Symbol.for("chartroom.secretFields");
const shared = globalThis as { [SECRET_FIELDS]?: z.core.$ZodRegistry<{ secret: true }> };

/** Marks the schemas whose values are credentials. `get` also finds one derived from them, as by `.min(1)`. */
export const secretFields = (shared[SECRET_FIELDS] ??= z.registry<{ secret: true }>());

/** A credential. The config loader resolves `{source: "env", …}` references before this is checked. */
export const secret = z.string().register(secretFields, { secret: true });

export const lenientFields = new WeakSet<z.core.$ZodType>();

/** Marks a key whose bad value is ignored with a warning, because an earlier release loaded files that have one. */
export function lenient<S extends z.core.$ZodType>(schema: S): S {
  lenientFields.add(schema);
  return schema;
}

const toolNames = z.array(z.string());

export const toolPolicy = z.object({
  profile: z.enum(["full", "messaging", "coding", "minimal"]).optional(),
  allow: toolNames.optional(),
  alsoAllow: toolNames.optional(),
  ask: toolNames.optional(),
  askUnlessReadOnly: z.boolean().optional(),
  deny: toolNames.optional(),
});

export const toolsBySender = z.record(z.string(), toolPolicy);

const chatTools = z.object({ tools: toolPolicy, toolsBySender }).partial();

/** Tool policies by the ID of a direct chat, or `"*"`. */
export const directChats = z.record(z.string(), chatTools);

export const blockChunk = z
  .object({ minChars: positive, maxChars: positive, breakPreference: z.enum(["paragraph", "newline", "sentence"]) })
  .partial();

export const blockCoalesce = z.object({ minChars: positive, maxChars: positive, idleMs: count }).partial();

export const ackReactionScope = lenient(z.enum(["group-mentions", "group-all", "direct", "all", "off", "none"]));

export const nativeCommands = lenient(
  z.union([z.boolean(), z.literal("auto")], { error: 'expected true, false or "auto"' }),
);

export type ToolPolicy = z.output<typeof toolPolicy>;
export type ChatTools = z.output<typeof chatTools>;
