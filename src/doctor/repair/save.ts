import { accessSync, constants, readFileSync, writeFileSync } from "node:fs";

const BYTE_ORDER_MARK = "\uFEFF";

/** Copies every file, and only then changes any. Returns the copies. */
export function saveTexts(texts: ReadonlyMap<string, string>): string[] {
  const suffix = `.${new Date().toISOString().replaceAll(":", "-")}.bak`;
  const files = [...texts].map(([file, text]) => ({ file, text, before: readFileSync(file, "utf8") }));
  for (const { file } of files) accessSync(file, constants.W_OK);
  for (const { file, before } of files) writeFileSync(file + suffix, before, { mode: 0o600, flag: "wx", flush: true });
  // In place, which keeps the owner, the mode and links, and works on a file that is mounted into a container.
  for (const { file, text, before } of files)
    writeFileSync(file, before.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK + text : text, { flush: true });
  return files.map(({ file }) => file + suffix);
}
