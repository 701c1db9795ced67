import { resolve } from "node:path";

// The esbuild plugins that shorten the bin's start.

/** Lazy imports that need little of the gateway. Some of these commands also work where SQLite is missing. */
const LIGHT = /\/(?:state-dir|manual|commands\/(?:backup|chat|init|inspect|replay|route|usage|why))\.ts$/;

/**
 * esbuild makes a chunk for each set of lazy imports that share a module, which would cut the gateway into 150 files.
 * Here each lazy import but the light ones depends on all of the gateway, so that it stays in a few.
 */
const fewChunks = {
  name: "few-chunks",
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.ts$/ }, ({ kind, resolveDir, path }) => {
      const file = resolve(resolveDir, path);
      if (kind !== "dynamic-import" || LIGHT.test(file.replaceAll("\\", "/"))) return undefined;
      return { path: file, suffix: "?lazy" };
    });
    bundler.onLoad({ filter: /\.ts$/ }, ({ path, suffix }) => {
      if (suffix !== "?lazy") return undefined;
      return { contents: `import "./src/serve.ts"; export * from ${JSON.stringify(path)};`, resolveDir: resolve() };
    });
  },
};

/** `import { z }` brings all of zod's translations, which are half of it. The messages are always in English. */
const englishZod = {
  name: "english-zod",
  setup: (bundler) =>
    bundler.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

export const quickStart = [fewChunks, englishZod];
