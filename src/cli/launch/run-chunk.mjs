import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { compile } from "./code-cache.mjs";

/** @type {Map<string, { exports: unknown }>} */
const modules = new Map();

/**
 * Does what `require` does for one of the bin's chunks, with its code cache. Node itself loads all else.
 * @param {string} file
 * @returns {unknown}
 */
export function runChunk(file) {
  const known = modules.get(file);
  if (known) return known.exports;
  const dir = dirname(file);
  const fromNode = createRequire(file);
  /** @type {(id: string) => unknown} */
  const require = (id) => (/^\.\/.*\.cjs$/.test(id) ? runChunk(join(dir, id)) : fromNode(id));
  const module = { exports: {} };
  modules.set(file, module);
  try {
    /** @type {unknown} */
    const body = compile(file).runInThisContext();
    /** @type {(...wrapped: unknown[]) => void} */ (body)(module.exports, require, module, file, dir);
  } catch (error) {
    // As when Baileys is missing. The next try has to fail again, and not find a module that is half made.
    modules.delete(file);
    throw error;
  }
  return module.exports;
}
