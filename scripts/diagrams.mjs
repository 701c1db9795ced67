import { readFile, writeFile } from "node:fs/promises";
import { diagramFiles } from "../visualizations/diagrams/generate/files.ts";

for (const [name, content] of await diagramFiles((path) => readFile(path, "utf8"))) {
  await writeFile(`visualizations/diagrams/${name}`, content);
  console.log(`visualizations/diagrams/${name}`);
}
