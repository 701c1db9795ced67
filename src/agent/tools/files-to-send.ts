import type { Media } from "../../../machines/transcript.ts";
import { resolvePath } from "../../config/paths.ts";
import { sendableBy } from "../../rules/guests.ts";
import { findOwnFile, ownEntries } from "../media/own-files.ts";
import { readWindow } from "../prompt/window.ts";
import type { Step } from "../steps/step.ts";
import { findToolMedia, isToolMedia } from "./media.ts";

/** The file that the message tool is given. A guest's turn has its conversation's files and the public folders'. */
export async function fileToSend(step: Step, reference: string): Promise<Media> {
  const { turn, store, signal, ports } = step;
  if (isToolMedia(reference))
    return findToolMedia(ownEntries(step, readWindow(store, step.session()).entries), reference);
  const { loadMedia } = await import("../media/load.ts");
  const { workspace, isGuest } = turn;
  const options = { workspace, signal, clock: ports.clock };
  const own = findOwnFile(step, reference.trim());
  if (own) return loadMedia(own.file, { ...options, folders: [own.folder] });

  const sendable = sendableBy(turn.config, isGuest);
  const folders = sendable.folders.map((folder) => resolvePath(folder, workspace));
  try {
    return await loadMedia(reference, { ...options, folders, refusesUrls: !sendable.urls });
  } catch (error) {
    if (isGuest && !signal.aborted)
      ports.log.warn({ session: turn.key }, "a guest's turn could not send a file (guests.sendFrom, guests.sendUrls)");
    throw error;
  }
}
