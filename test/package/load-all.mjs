// Loads every chunk of the package, but those that need Baileys. It is copied into a project that has the package.
import { readdirSync, readFileSync } from "node:fs";

const dist = new URL(".", import.meta.resolve("chartroom"));
const chunks = readdirSync(dist).filter((name) => /^library-|-.*\.cjs$/.test(name));
const loadable = chunks.filter((name) => !readFileSync(new URL(name, dist), "utf8").includes('"baileys"'));
for (const name of loadable) await import(new URL(name, dist).href);
console.log(loadable.length);
