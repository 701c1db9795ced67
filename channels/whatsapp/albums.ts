import { proto, type WAMessage } from "baileys";
import { LRUCache } from "lru-cache";
import { contentOf } from "./content.ts";

const { AssociationType } = proto.MessageAssociation;
const COPIES = new Set([
  AssociationType.HD_IMAGE_DUAL_UPLOAD,
  AssociationType.HD_VIDEO_DUAL_UPLOAD,
  AssociationType.HEVC_VIDEO_DUAL_UPLOAD,
  AssociationType.MOTION_PHOTO,
]);
const MOST_ALBUMS = 100;

function associationOf({ message }: WAMessage): proto.IMessageAssociation {
  const own = message?.messageContextInfo?.messageAssociation;
  return own ?? contentOf(message)?.messageContextInfo?.messageAssociation ?? {};
}

/** A second form of a photo or video that has come already. */
export function isCopy(message: WAMessage): boolean {
  return COPIES.has(associationOf(message).associationType ?? AssociationType.UNKNOWN);
}

export function albumOf(message: WAMessage): string | undefined {
  const { associationType, parentMessageKey } = associationOf(message);
  return (associationType === AssociationType.MEDIA_ALBUM && parentMessageKey?.id) || undefined;
}

/** Counts each album's parts, which come as separate messages after one that says how many there are. */
export class Albums {
  readonly #missing = new LRUCache<string, number>({ max: MOST_ALBUMS });

  open(id: string, size: number): void {
    if (size > 0) this.#missing.set(id, size);
  }

  /** Counts a part, and says whether more may follow. */
  add(id: string): boolean {
    const missing = (this.#missing.get(id) ?? Infinity) - 1;
    this.#missing.set(id, missing);
    return missing > 0;
  }
}
