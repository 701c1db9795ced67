import type { ContentPart, EntryImage, EntryPart } from "../../../machines/transcript.ts";
import { bytesIn } from "../../../storage/agent/files.ts";
import type { StoredEntry } from "../../../storage/agent/transcript.ts";
import { type ImageTaker, imageNote, smallJpegPart, TOO_MANY } from "../models/shape/images.ts";

interface Bound {
  count: number;
  bytes: number;
}

/** For the current turn's images, as they came. */
const WHOLE_IMAGES: Bound = { count: 100, bytes: 12_000_000 };
/** For the images before those, where a large one counts as its small copy. Every later turn pays for sending these. */
export const EARLIER_IMAGES: Bound = { count: 20, bytes: 500_000 };
/** For the last images that came together, such as an album, while questions about them are likely. */
const JUST_SENT: Bound = { count: 20, bytes: 2_000_000 };
export const FOLLOW_UP_TURNS = 3;

const HALF: Bound = { count: WHOLE_IMAGES.count / 2, bytes: WHOLE_IMAGES.bytes / 2 };
const LOST = imageNote("its stored file cannot be read");

interface ImageChoice {
  turn: number;
  model: Partial<ImageTaker>;
  onUnreadable(error: unknown): void;
}

/** The newest that fit. The last one always does, or an image that is larger than the bound would never be seen. */
function newestWithin(images: readonly EntryImage[], { count, bytes }: Bound): EntryImage[] {
  let total = 0;
  const newest = images.slice(-count);
  const excess = newest.findLastIndex((image) => (total += bytesIn(image)) > bytes);
  return newest.slice(Math.min(excess + 1, newest.length - 1));
}

/**
 * `steps` are the images that came between two replies of the model. Past the bound, the oldest go until half of it is
 * free: leaving one out changes the start of the prompt, and a provider's cache would otherwise miss at every step.
 */
function shownWhole(steps: readonly EntryImage[][]): EntryImage[] {
  let shown: EntryImage[] = [];
  for (const step of steps) {
    const all = [...shown, ...step];
    shown = newestWithin(all, WHOLE_IMAGES);
    if (shown.length < all.length) shown = shown.slice(-Math.max(step.length, newestWithin(all, HALF).length));
  }
  return shown;
}

function shownSmall(images: readonly EntryImage[], bound: Bound): EntryImage[] {
  let room = bound.bytes;
  const newestFirst = images.slice(-bound.count).toReversed();
  return newestFirst.filter((image) => {
    const bytes = bytesIn(image.smallCopy ?? image);
    // One that has no small copy and could never fit leaves the room to others.
    return bytes <= bound.bytes && (room -= bytes) >= 0;
  });
}

/** The images that the model could be shown, by step. */
function stepsIn(entries: readonly StoredEntry[], model: ImageChoice["model"]): EntryImage[][] {
  const steps: EntryImage[][] = [[]];
  for (const { entry } of entries) {
    if (entry.role === "assistant" && steps.at(-1)?.length) steps.push([]);
    if (entry.role !== "user" && entry.role !== "toolResult") continue;
    const images = entry.content.filter((part) => part.type === "image");
    if (images.length > 0 && model.takesImagesIn?.(entry) !== false) steps.at(-1)?.push(...images);
  }
  return steps.filter((images) => images.length > 0);
}

function justSent(entries: readonly StoredEntry[], { turn, model }: ImageChoice): EntryImage[] {
  const earlier = entries.filter((stored) => stored.turn !== turn);
  const starts = earlier.flatMap(({ entry }, index) => (entry.role === "user" ? index : []));
  return stepsIn(earlier.slice(starts.at(-FOLLOW_UP_TURNS) ?? 0), model).at(-1) ?? [];
}

/** Reads the images that one request carries, and puts a note in the place of each other one. */
export function withShownImages(entries: readonly StoredEntry[], choice: ImageChoice): StoredEntry[] {
  const { turn, model } = choice;
  const all = new Set(stepsIn(entries, model).flat());
  if (all.size === 0) return [...entries];
  const current = entries.filter((stored) => stored.turn === turn);
  const whole = new Set(shownWhole(stepsIn(current, model)));
  const sent = justSent(entries, choice);
  const earlier = [...all].filter((image) => !whole.has(image));
  const small = new Set([...shownSmall(earlier, EARLIER_IMAGES), ...shownSmall(sent, JUST_SENT)]);
  // An image that was imported or upgraded has no small copy, and a question about it still has to work.
  const newest = sent.at(-1);
  if (newest && whole.size === 0 && !small.has(newest)) whole.add(newest);

  const shown = (part: EntryPart): ContentPart => {
    // A model that takes no image here writes its own note, and does not read the file.
    if (part.type !== "image" || !all.has(part)) return part;
    if (!whole.has(part) && !small.has(part)) return TOO_MANY;
    try {
      if (small.has(part) && part.smallCopy) return smallJpegPart(part.smallCopy.data);
      return { type: "image", data: part.data, mimeType: part.mimeType };
    } catch (error) {
      choice.onUnreadable(error);
      return LOST;
    }
  };
  return entries.map((stored) => {
    const { entry } = stored;
    if (entry.role !== "user" && entry.role !== "toolResult") return stored;
    const hasImages = entry.content.some(({ type }) => type === "image");
    return hasImages ? { ...stored, entry: { ...entry, content: entry.content.map(shown) } } : stored;
  });
}
