import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type {
  ContentPart,
  ImagePart,
  ModelMessage,
  TextPart,
  ToolResultMessage,
  UserMessage,
} from "../../../../machines/transcript.ts";
import { messageOf } from "../../../errors.ts";
import type { Facts, ImageLimits } from "../facts/facts.ts";
import { fitImage, ImageTooLargeError } from "./fit-image.ts";
import { pdfsIn } from "./pdfs.ts";

export const imageNote = (why: string): TextPart => ({ type: "text", text: `[An image was left out here: ${why}.]` });

const UNSEEN = imageNote("this model cannot be shown it");
const UNREADABLE = imageNote("its file is damaged, or is not a picture");
const TOO_LARGE = imageNote("it has too many pixels to be read");
export const TOO_MANY = imageNote("only the newest images fit in a request");

/** A model that can say beforehand where it would leave images out, so that their files are not read. */
export interface ImageTaker {
  takesImagesIn(message: UserMessage | ToolResultMessage): boolean;
}

// The SDKs can mark a result as failed only if it is plain text.
const hasPlaceIn = (message: UserMessage | ToolResultMessage, { images, imageLimits }: Facts): boolean =>
  images && (message.role === "user" || (imageLimits.inToolResults && !message.isError));

/** A model without tools is shown their results as the user's messages. */
export function takesImagesIn(message: UserMessage | ToolResultMessage, facts: Facts): boolean {
  return facts.tools ? hasPlaceIn(message, facts) : facts.images;
}

const smallJpegs = new WeakSet<ImagePart>();

/** A JPEG that the gateway made itself. Every provider takes it, so it is not checked. */
export function smallJpegPart(data: string): ImagePart {
  const part: ImagePart = { type: "image", data, mimeType: "image/jpeg" };
  smallJpegs.add(part);
  return part;
}

// Each step of a run holds the run's images again. Of one that fits as it is, only the type is kept.
const fitted = new LRUCache<string, ContentPart | string>({
  max: 10_000,
  maxSize: 32_000_000,
  sizeCalculation: (part) => (typeof part === "string" ? part : part.type === "image" ? part.data : part.text).length,
});

async function fit(image: ImagePart, { types }: ImageLimits, warn: (warning: string) => void): Promise<ContentPart> {
  if (smallJpegs.has(image)) return image;
  const { data } = image;
  const key = createHash("sha256").update(data).update(types.join()).digest("base64");
  const part =
    fitted.get(key) ??
    (await fitImage(Buffer.from(data, "base64"), types).catch((error: unknown) => {
      warn(`an image is left out, because it cannot be read: ${messageOf(error)}`);
      return error instanceof ImageTooLargeError ? TOO_LARGE : UNREADABLE;
    }));
  if (typeof part === "string") return { type: "image", data, mimeType: part };
  fitted.set(key, part.type === "image" && part.data === data ? part.mimeType : part);
  return part;
}

export function hasImages(messages: readonly ModelMessage[]): boolean {
  return messages.some(({ content }) => content.some(({ type }) => type === "image"));
}

/** Makes each image fit the model, newest first, and puts a note in the place of any that cannot. */
export async function shapeImages(
  messages: readonly ModelMessage[],
  facts: Facts,
  warn: (warning: string) => void,
): Promise<ModelMessage[]> {
  const { images, imageLimits: limits } = facts;
  let { count, totalLength } = limits;
  for (const pdf of pdfsIn(messages)) totalLength -= pdf.length;
  const shape = async (image: ImagePart): Promise<ContentPart> => {
    if (count <= 0 || totalLength <= 0) return TOO_MANY;
    const part = await fit(image, limits, warn);
    if (part.type !== "image") return part;
    count--;
    totalLength -= part.data.length;
    return totalLength >= 0 ? part : TOO_MANY;
  };
  if (!images) warn("it does not take images, so it is shown a note in the place of each");
  const shaped: ModelMessage[] = [];
  for (const message of messages.toReversed()) {
    if (message.role === "assistant") {
      shaped.push(message);
      continue;
    }
    const hasPlace = hasPlaceIn(message, facts);
    const content: ContentPart[] = [];
    for (const part of message.content.toReversed()) {
      content.push(part.type === "text" ? part : hasPlace ? await shape(part) : UNSEEN);
    }
    shaped.push({ ...message, content: content.toReversed() });
  }
  return shaped.toReversed();
}
