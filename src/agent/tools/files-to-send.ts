import type { Media } from "../../../machines/transcript.ts";
import { isInside, resolvePath } from "../../config/paths.ts";
import { UserError } from "../../errors.ts";
import { sendableBy } from "../../rules/guests.ts";
import { findOwnFile, ownEntries } from "../media/own-files.ts";
import { readWindow } from "../prompt/window.ts";
import type { Step } from "../steps/step.ts";
import { accessOf } from "../workspace/access.ts";
import { realOf } from "../workspace/disk.ts";
import { withoutPrivate } from "../workspace/private-history.ts";
import { REFUSALS, Workspace } from "../workspace/workspace.ts";
import { findToolMedia, isToolMedia } from "./media.ts";

/** The file that the message tool is given. A guest's turn has its conversation's files and the public folders'. */
export async function fileToSend(step: Step, reference: string, toSource: boolean): Promise<Media> {
  const { turn, store, signal, ports } = step;
  const isPrivate = toSource && accessOf(step).isPrivate;
  if (isToolMedia(reference)) {
    const { entries } = readWindow(store, step.session());
    return findToolMedia(ownEntries(step, isPrivate ? entries : withoutPrivate(entries, turn.setup)), reference);
  }
  const { loadMedia } = await import("../media/load.ts");
  const { workspace, isGuest } = turn;
  const options = { workspace, signal, clock: ports.clock };
  const own = findOwnFile(step, reference.trim());
  if (own) return loadMedia(own.file, { ...options, folders: [own.folder] });

  const sendable = sendableBy(turn.config, isGuest);
  const folders = sendable.folders.map((folder) => resolvePath(folder, workspace));
  const check = (path: string): void => {
    // Any other path gets the one answer for "missing" and "outside".
    if (!folders.some((folder) => isInside(realOf(folder), realOf(path)))) return;
    const secrecy = new Workspace(turn.setup.workspaces.factsOf(turn)).secrecyOf(path, isPrivate);
    if (secrecy) throw new UserError(`it ${REFUSALS[secrecy]}`);
  };
  try {
    return await loadMedia(reference, { ...options, folders, check, refusesUrls: !sendable.urls });
  } catch (error) {
    if (isGuest && !signal.aborted)
      ports.log.warn({ session: turn.key }, "a guest's turn could not send a file (guests.sendFrom, guests.sendUrls)");
    throw error;
  }
}
