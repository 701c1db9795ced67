// Checks JSON against the TypeScript types that a platform publishes, so that an adapter and its stand-in cannot share a mistake.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

const MODULES = join(import.meta.dirname, "../../node_modules");
const FLAGS = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --types node --pretty false".split(
  " ",
);

/** JSON has a plain string where the types have a member of an enum. */
const AS_JSON = "type AsJson<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: AsJson<T[K]> } : T;";

/**
 * Each sample is `{ type, value }`, with a type such as `import("grammy/types").Update`. A field that the type lacks is
 * an error too. Returns the compiler's complaints, each with the sample that it is about.
 */
export async function typeErrors(samples) {
  const checks = samples.map(({ type, value }) => `(${JSON.stringify(value)}) satisfies AsJson<${type}>;`);
  const lines = [AS_JSON, ...new Set(checks), "export {};"];
  // Packages are looked for in the folders above the file.
  mkdirSync(join(MODULES, ".cache"), { recursive: true });
  const folder = mkdtempSync(join(MODULES, ".cache", "samples-"));
  try {
    writeFileSync(join(folder, "samples.mts"), lines.join("\n"));
    await promisify(execFile)(join(MODULES, ".bin/tsc"), [...FLAGS, "samples.mts"], { cwd: folder });
    return [];
  } catch (error) {
    if (!error.stdout) throw error;
    return error.stdout
      .trim()
      .split(/\n(?=\S)/)
      .map((complaint) => `${complaint}\n${lines[Number(/\((\d+),/.exec(complaint)?.[1]) - 1]?.slice(0, 2000)}`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
