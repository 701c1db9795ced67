#!/usr/bin/env node
// The bin. It starts main.cjs, which the build makes of ../main.ts and puts beside it.
import module from "node:module";
import { join } from "node:path";
import { hasCodeCache } from "./code-cache.mjs";
import { runChunk } from "./run-chunk.mjs";

const main = join(import.meta.dirname, "main.cjs");

// Node applies source maps only to what it has loaded itself.
if (hasCodeCache(import.meta.dirname) && !process.sourceMapsEnabled) {
  runChunk(main);
} else {
  // From 22 on, Node can keep a cache of its own, which saves less.
  /** @type {{ enableCompileCache?(): void }} */ (module).enableCompileCache?.();
  module.createRequire(main)(main);
}
