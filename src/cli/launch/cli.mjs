#!/usr/bin/env node
// The bin. It starts main.cjs, which the build makes of ../main.ts and puts beside it.
import module from "node:module";
import { join } from "node:path";
import { hasCodeCache } from "./code-cache.mjs";
import { runChunk } from "./run-chunk.mjs";

const main = join(import.meta.dirname, "main.cjs");

if (hasCodeCache(import.meta.dirname)) {
  runChunk(main);
} else {
  // Another Node built the package. From 22 on, Node can keep a cache of its own, which saves less. By default it would
  // be in the temporary folder, where another user could have put it.
  const folder = join(import.meta.dirname, "node-compile-cache");
  /** @type {{ enableCompileCache?(folder: string): void }} */ (module).enableCompileCache?.(folder);
  module.createRequire(main)(main);
}
