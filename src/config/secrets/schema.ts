import { z } from "zod";
import { lenient } from "../../../channels/fields.ts";

// Earlier releases ignored `secrets`, so no mistake in it refuses the file.

const text = (): z.ZodString => lenient(z.string());

const provider = z
  .object({
    source: lenient(z.enum(["env", "file", "exec", "store"])),
    path: text(),
    mode: lenient(z.enum(["json", "singleValue"])),
    maxBytes: lenient(z.int().min(1)),
    command: text(),
    args: lenient(z.array(z.string())),
  })
  .partial();

export const secretsSchema = lenient(
  z
    .object({
      providers: lenient(z.record(z.string(), lenient(provider))),
      defaults: lenient(z.object({ env: text(), file: text(), exec: text(), store: text() }).partial()),
    })
    .partial(),
);

export type SecretsConfig = z.output<typeof secretsSchema>;
export type SecretProvider = z.output<typeof provider>;
