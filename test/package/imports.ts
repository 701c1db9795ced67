import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";

/**
 * Static and dynamic imports, and calls of `require` under any of the names that the bundler and the source give it.
 * Ajv has such calls as text, in templates.
 */
const LOADS =
  /(?<!`)(?:^(?:import|export) .* from |^import |\bimport\(|(?:\b_*require(?:\$\d+|Re2)?|= load)\()"([^."][^"]*)"/gm;

/** The packages that the code in a folder loads by name, sorted. */
export function packagesLoadedBy(dir) {
  const names = readdirSync(dir, { recursive: true, encoding: "utf8" })
    .filter((file) => /\.[cm]?js$/.test(file))
    .flatMap((file) => [...readFileSync(join(dir, file), "utf8").matchAll(LOADS)])
    .filter(([, specifier]) => !specifier.startsWith("node:") && !isBuiltin(specifier))
    .map(([, specifier]) => /^(?:@[^/]+\/)?[^/]+/.exec(specifier)[0]);
  return [...new Set(names)].sort();
}

export const packagesIn = (modules) =>
  readdirSync(modules).flatMap((name) =>
    name.startsWith("@") ? readdirSync(join(modules, name)).map((inner) => `${name}/${inner}`) : name,
  );
