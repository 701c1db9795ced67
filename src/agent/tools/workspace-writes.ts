import { join } from "node:path";
import type { ContentPart } from "../../../machines/transcript.ts";
import { UserError } from "../../errors.ts";
import { textPart } from "../prompt/messages.ts";
import type { Step } from "../steps/step.ts";
import { accessOf } from "../workspace/access.ts";
import { folded, realOf } from "../workspace/disk.ts";
import { applyEdits } from "../workspace/edits.ts";
import { SHARED_FILES } from "../workspace/prompt-files.ts";
import { save } from "../workspace/save.ts";
import { digestOfFile } from "../workspace/sightings.ts";
import { causeOf, decode, encode, readBytes, withLineEndsOf } from "../workspace/text.ts";
import type { Located, Workspace } from "../workspace/workspace.ts";
import type { EditArguments, WriteArguments } from "./workspace-specs.ts";

export function writableFile(step: Step, workspace: Workspace, { path }: { path: string }): Located {
  const { isOwners, isPrivate } = accessOf(step);
  const file = workspace.locate(path, isPrivate);
  if (file.name === "" || /[/\\]$/.test(path)) throw new UserError(`${JSON.stringify(path)} is a folder.`);
  // An owner's turn follows these, and has the private files.
  const instructs = (name: string): boolean =>
    folded(realOf(join(workspace.root, name))) === folded(file.real) || folded(file.name).endsWith(`/${folded(name)}`);
  if (!isOwners && SHARED_FILES.some(instructs))
    throw new UserError(`${JSON.stringify(path)} holds your instructions, which only an owner can have changed.`);
  return file;
}

function changing(path: string, change: () => string): ContentPart {
  try {
    return textPart(change());
  } catch (error) {
    throw new UserError(`${JSON.stringify(path)} was not changed: ${causeOf(error)}.`);
  }
}

export function writeFile(step: Step, workspace: Workspace, args: WriteArguments): ContentPart {
  const { key, setup } = step.turn;
  const { sightings } = setup.workspaces;
  const file = writableFile(step, workspace, args);
  return changing(args.path, () => {
    const before = file.stats && readBytes(file.real);
    const old = before && decode(before);
    if (before && !old) throw new UserError("it is not text");
    if (before?.length && !sightings.hasSeen(key, file.real, digestOfFile(before)))
      throw new UserError("it holds text that you have not seen, which would be lost. Read it first, or use edit");
    const bytes = encode({ ...old, text: withLineEndsOf(old?.text ?? "", args.content) });
    save(file, bytes);
    sightings.wrote(key, file.real, digestOfFile(bytes));
    return `${before ? "Replaced" : "Created"} ${JSON.stringify(file.name)}.`;
  });
}

export function editFile(step: Step, workspace: Workspace, args: EditArguments): ContentPart {
  const { key, setup } = step.turn;
  const file = writableFile(step, workspace, args);
  return changing(args.path, () => {
    const before = readBytes(file.real);
    const old = decode(before);
    if (!old || old.isLossy) throw new UserError("it is not text in UTF-8 or UTF-16");
    const bytes = encode({ ...old, text: applyEdits(old.text, args.edits) });
    save(file, bytes);
    setup.workspaces.sightings.wrote(key, file.real, digestOfFile(bytes), digestOfFile(before));
    return `Edited ${JSON.stringify(file.name)}.`;
  });
}
