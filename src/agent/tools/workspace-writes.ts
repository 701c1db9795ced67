import { join } from "node:path";
import type { ContentPart } from "../../../machines/transcript.ts";
import { SHARED_FILES } from "../../config/workspace-files.ts";
import { UserError } from "../../errors.ts";
import { textPart } from "../prompt/messages.ts";
import type { Step } from "../steps/step.ts";
import { accessOf } from "../workspace/access.ts";
import { folded, realOf } from "../workspace/disk.ts";
import { applyEdits } from "../workspace/edits.ts";
import { save } from "../workspace/save.ts";
import { digestOfFile } from "../workspace/sightings.ts";
import {
  causeOf,
  decode,
  type Decoded,
  encode,
  isMarkdown,
  readBytes,
  withLineEndsOf,
  withLineFeeds,
} from "../workspace/text.ts";
import type { Located, Workspace } from "../workspace/workspace.ts";
import type { EditArguments, WriteArguments } from "./workspace-specs.ts";

const UNSEEN = "it holds text that you have not seen, which would be lost. Read all of it first, or use edit";

function holdsInstructions({ root }: Workspace, file: Located): boolean {
  return SHARED_FILES.some(
    (name) => folded(realOf(join(root, name))) === folded(file.real) || folded(file.name).endsWith(`/${folded(name)}`),
  );
}

export function writableFile(step: Step, workspace: Workspace, { path }: { path: string }): Located {
  const { isOwners, isPrivate } = accessOf(step);
  const file = workspace.locate(path, isPrivate);
  if (file.name === "" || /[/\\]$/.test(path)) throw new UserError(`${JSON.stringify(path)} is a folder.`);
  // An owner's turn follows these, and has the private files.
  if (!isOwners && holdsInstructions(workspace, file))
    throw new UserError(`${JSON.stringify(path)} holds your instructions, which only an owner can have changed.`);
  return file;
}

function changing<Result>(path: string, change: () => Result): Result {
  try {
    return change();
  } catch (error) {
    throw new UserError(`${JSON.stringify(path)} was not changed: ${causeOf(error)}.`);
  }
}

/** What a file holds now. It throws if `content` would drop any of that and the session `knows` too little of it. */
function replaced(file: Located, content: string, knows: (digest: string) => boolean): Decoded | undefined {
  if (!file.stats) return undefined;
  const bytes = readBytes(file.real);
  const old = decode(bytes);
  if (!old) throw new UserError("it is not text");
  if (!withLineFeeds(content).includes(withLineFeeds(old.text).trim()) && !knows(digestOfFile(bytes)))
    throw new UserError(UNSEEN);
  return old;
}

/**
 * The memory and the persona are replaced only by a model that has all of their text. That is asked as it makes the
 * call, since a restart may come before the call is approved, and forgets what was seen.
 */
export function checkWrite(step: Step, workspace: Workspace, args: WriteArguments): void {
  const file = writableFile(step, workspace, args);
  if (!file.stats || !isMarkdown(file.name)) return;
  if (!workspace.isPrivate(file.real) && !holdsInstructions(workspace, file)) return;
  const { sightings } = step.turn.setup.workspaces;
  changing(args.path, () =>
    replaced(file, args.content, (digest) => sightings.sawWhole(step.session(), file.real, digest)),
  );
}

export function writeFile(step: Step, workspace: Workspace, args: WriteArguments): ContentPart {
  const { sightings } = step.turn.setup.workspaces;
  const session = step.session();
  const file = writableFile(step, workspace, args);
  return changing(args.path, () => {
    const old = replaced(file, args.content, (digest) => sightings.isCurrent(session, file.real, digest));
    const bytes = encode({ ...old, text: withLineEndsOf(old?.text ?? "", args.content) });
    save(file, bytes);
    sightings.wrote(session, file.real, digestOfFile(bytes));
    return textPart(`${old ? "Replaced" : "Created"} ${JSON.stringify(file.name)}.`);
  });
}

export function editFile(step: Step, workspace: Workspace, args: EditArguments): ContentPart {
  const file = writableFile(step, workspace, args);
  return changing(args.path, () => {
    if (!file.stats) throw new UserError("there is no such file. Create it with write");
    const before = readBytes(file.real);
    const old = decode(before);
    if (!old || old.isLossy) throw new UserError("it is not text in UTF-8 or UTF-16");
    const bytes = encode({ ...old, text: applyEdits(old.text, args.edits) });
    save(file, bytes);
    step.turn.setup.workspaces.sightings.wrote(step.session(), file.real, digestOfFile(bytes), digestOfFile(before));
    return textPart(`Edited ${JSON.stringify(file.name)}.`);
  });
}
