import { readdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";

/** Gathers the licence and the notices of each package that one of these bundled files is from. */
export async function writeLicences(sources, file) {
  const packageOf = (path) => /^.*node_modules[/\\](?:@[^/\\]+[/\\])?[^/\\]+/.exec(path)?.[0] ?? [];
  const notices = new Set();
  for (const folder of new Set(sources.flatMap((source) => packageOf(resolve(source))))) {
    const {
      name,
      version,
      license = "see below",
      author,
    } = JSON.parse(await readFile(join(folder, "package.json"), "utf8"));
    const files = (await readdir(folder)).filter((entry) => /^(?:licen[cs]e|notice|copying)/i.test(entry));
    const texts = await Promise.all(files.map((entry) => readFile(join(folder, entry), "utf8")));
    // A few name their licence and ship no text of it.
    if (texts.length === 0)
      texts.push(
        `By ${author?.name ?? author ?? "its contributors"}. The same licence is given in full in this file.\n`,
      );
    notices.add([`${name} ${version} (${license})`, ...texts].join("\n\n"));
  }
  await writeFile(file, [...notices].sort((a, b) => a.localeCompare(b)).join(`\n${"-".repeat(80)}\n`));
}
