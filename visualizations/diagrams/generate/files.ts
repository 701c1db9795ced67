import { layOut } from "./layout.ts";
import { toMermaid } from "./mermaid.ts";
import { SHEETS } from "./sheets.ts";
import { toSvg } from "./svg.ts";

/** What belongs in visualizations/diagrams/, by file name. `read` takes a path from the project's root. */
export async function diagramFiles(read: (path: string) => Promise<string>): Promise<Map<string, string>> {
  const css = (await read("visualizations/chart/palette.css")) + (await read("visualizations/chart/diagram.css"));
  const files = new Map<string, string>();
  for (const sheet of SHEETS) {
    files.set(`${sheet.name}.svg`, toSvg(`Statechart of ${sheet.root.id}`, await layOut(sheet), css));
    if (!sheet.root.parent) files.set(`${sheet.name}.mmd`, toMermaid(sheet.root));
  }
  return files;
}
