import { z } from "zod";
import { lenient } from "../../channels/fields.ts";

const flag = lenient(z.boolean());
/** In quotes it was meant to restrict too, so it must not be ignored. */
const crossing = lenient(
  z.union([z.boolean(), z.literal("false").transform(() => false)], { error: "expected true or false" }),
);

/** OpenClaw's `tools.message`. Release 0.1.0 loaded whatever was there, unless it restricted something. */
export const messageToolSchema = lenient(
  z
    .object({
      crossContext: lenient(z.object({ allowWithinProvider: crossing, allowAcrossProviders: crossing }).partial()),
      allowCrossContextSend: flag,
    })
    .partial(),
);
