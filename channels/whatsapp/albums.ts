import { proto, type WAMessage } from "baileys";
import type { Mentions } from "../../machines/message.ts";
import type { Seen } from "./chats.ts";
import { contentOf } from "./content.ts";

const { AssociationType } = proto.MessageAssociation;
const COPIES = new Set([
  AssociationType.HD_IMAGE_DUAL_UPLOAD,
  AssociationType.HD_VIDEO_DUAL_UPLOAD,
  AssociationType.HEVC_VIDEO_DUAL_UPLOAD,
  AssociationType.MOTION_PHOTO,
]);
/** A phone sends each part when it has uploaded it. */
const NEXT_PART_MS = 5000;
const MOST_PARTS = 100;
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

/** The part with the caption stands for the album, since that is the one that can be edited. */
function merge(first: Seen, others: Seen[]): Seen {
  const parts = [first, ...others];
  const main = parts.find(({ inbound }) => inbound.Body) ?? first;
  const all = parts.map(({ inbound }) => inbound);
  const anyHas = (kind: keyof Mentions): boolean => all.some(({ mentions }) => mentions?.[kind]);
  const inbound = {
    ...main.inbound,
    Body: all.flatMap(({ Body }) => Body || []).join("\n"),
    BodyForCommands: all.flatMap(({ BodyForCommands }) => BodyForCommands || []).join("\n"),
    attachments: all.flatMap(({ attachments }) => attachments ?? []),
    mentions: { bot: anyHas("bot"), someoneElse: anyHas("someoneElse"), quotedBot: anyHas("quotedBot") },
  };
  return { message: main.message, inbound, keys: parts.flatMap(({ keys }) => keys) };
}

interface Album {
  id: string;
  size: number;
  parts: Seen[];
  timer: NodeJS.Timeout;
}

/**
 * Makes one message of an album's parts. They can come seconds apart, and only the one with the caption says whether
 * they are meant for the agent. `source` names a sender in a chat, who has at most one album on its way.
 */
export class Albums {
  readonly #open = new Map<string, Album>();

  constructor(private readonly deliver: (album: Seen) => void) {}

  /** An album opens with a message that says how many parts will follow. */
  open(source: string, id: string, size = MOST_PARTS): Album {
    this.close(source);
    const [oldest] = this.#open.keys();
    if (oldest !== undefined && this.#open.size >= MOST_ALBUMS) this.close(oldest);
    const timer = setTimeout(() => this.close(source), NEXT_PART_MS);
    const album = { id, size: Math.min(size, MOST_PARTS), parts: [], timer };
    this.#open.set(source, album);
    return album;
  }

  add(source: string, id: string, part: Seen): void {
    const current = this.#open.get(source);
    const { parts, size, timer } = current?.id === id ? current : this.open(source, id);
    if (!parts.some(({ inbound }) => inbound.id === part.inbound.id)) parts.push(part);
    if (parts.length >= size) this.close(source);
    else timer.refresh();
  }

  /** Hands over as much as has come. */
  close(source: string): void {
    const { timer, parts: [first, ...others] = [] } = this.#open.get(source) ?? {};
    clearTimeout(timer);
    this.#open.delete(source);
    if (first) this.deliver(merge(first, others));
  }

  closeAll(): void {
    for (const source of this.#open.keys()) this.close(source);
  }
}
