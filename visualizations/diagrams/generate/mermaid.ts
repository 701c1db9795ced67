import { inFull, transitionsOf } from "./labels.ts";
import { childrenOf, isInitial, type State, statesUnder } from "./sheets.ts";

const idOf = (state: State): string => state.path.join("_") || state.key;
const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);

function declare(state: State): string[] {
  const header = `state "${state.key}" as ${idOf(state)}`;
  const start = isInitial(state) ? [`[*] --> ${idOf(state)}`] : [];
  const children = childrenOf(state);
  if (children.length === 0) return [header, ...start];
  const divider = state.type === "parallel" ? ["--"] : [];
  const body = children.flatMap((child, index) => [...(index > 0 ? divider : []), ...declare(child)]);
  return [`${header} {`, ...indented(body), "}", ...start];
}

/** The transitions that stay within a state go in a note, since Mermaid draws only one loop on each. */
function connect(state: State): string[] {
  const arrows: string[] = [];
  const notes: string[] = [];
  for (const transition of transitionsOf(state)) {
    const [target] = transition.target ?? [];
    if (target) arrows.push(`${idOf(state)} --> ${idOf(target)}: ${inFull(transition)}`);
    else notes.push(inFull(transition));
  }
  return notes.length > 0 ? [...arrows, `note right of ${idOf(state)}`, ...indented(notes), "end note"] : arrows;
}

/** The whole machine, with every guard and action. */
export function toMermaid(root: State): string {
  return ["stateDiagram-v2", ...indented([...declare(root), ...statesUnder(root).flatMap(connect)]), ""].join("\n");
}
