import { existsSync } from "node:fs";
import { join } from "node:path";
import type { EntryPart, UserEntry } from "../../machines/transcript.ts";
import { contentPart, type LegacyFile, type LegacyMessage, textOf } from "../../storage/legacy/format.ts";
import { asLines, contextString, labelledLine, senderLabel, token } from "../agent/framing/escape.ts";
import { messageHeader } from "../agent/framing/header.ts";
import { attachmentMarker, REPLY_END_MARKER, replyMarker } from "../agent/framing/markers.ts";
import { typeOf } from "../agent/media/file-type.ts";
import { readImage } from "../agent/media/image.ts";
import { readFileWithin } from "../agent/media/read-media.ts";
import { withSmallCopy } from "../agent/media/small-copy.ts";
import { systemClock } from "../clock.ts";
import { workspaceDir } from "../config/paths.ts";
import type { Config } from "../config/schema.ts";
import type { Found } from "./session.ts";

/** No stored message has this ID. */
const IMPORTED = 0;

interface Place {
  config: Config;
  stateDir: string;
  session: Found;
  /** Without it, a file is only named. */
  readsFiles: boolean;
}

/** Where a received file is, if it is still there. Its path is absolute, so in a directory that has moved only its end holds. */
function locate(path: string, { config, stateDir, session }: Place): { root: string; name: string } | undefined {
  const name = /(?:^|\/)(media\/inbound\/.+)$/.exec(path.replaceAll("\\", "/"))?.[1];
  const roots = [workspaceDir(config, stateDir, session.agentId), stateDir];
  const root = name && !name.includes("../") && roots.find((dir) => existsSync(join(dir, name)));
  return root && name ? { root, name } : undefined;
}

async function imageAt({ root, name }: { root: string; name: string }): Promise<EntryPart | undefined> {
  const bytes = await readFileWithin(join(root, name), [join(root, "media", "inbound")], new AbortController().signal);
  const mimeType = typeOf(bytes);
  const image = mimeType?.startsWith("image/") && (await readImage(bytes, mimeType, { clock: systemClock }));
  return typeof image === "object" ? withSmallCopy(image) : undefined;
}

/** OpenClaw keeps a received file outside the transcript, and may since have deleted it. */
async function filePart({ path = "", kind, fileName, contentType }: LegacyFile, place: Place): Promise<EntryPart> {
  const file = place.readsFiles ? locate(path, place) : undefined;
  const isImage = kind === "image" || contentType?.startsWith("image/");
  const image = file && isImage ? await imageAt(file).catch(() => undefined) : undefined;
  const details = [kind ?? "file", fileName, contentType].filter((detail) => detail !== undefined).map(token);
  const inWorkspace = file && file.root !== place.stateDir && /^[\w./-]+$/.test(file.name);
  const where = inWorkspace ? `it is in your workspace as ${file.name}` : "it is no longer kept";
  return image ?? { type: "text", text: attachmentMarker(`${details.join(", ")}: ${where}`) };
}

/**
 * A person's message as a transcript holds it. Older versions of OpenClaw stored the time and the sender in the text.
 * Now they are beside it, and get the frame that a message gets here.
 */
export async function userEntry(place: Place, message: LegacyMessage, at: number): Promise<UserEntry> {
  const { content = [], __openclaw: facts } = message;
  const { origin } = place.session;
  const text = textOf(content);
  const channel = facts?.transport?.channel ?? origin?.channel ?? "imported";
  if (!facts)
    return {
      role: "user",
      content: content.map(contentPart),
      said: [{ messageId: IMPORTED, channel, sender: "user", text }],
    };

  const { senderId: id, senderName: name, replyToPreview: quoted, media = [] } = facts;
  const sender = id === undefined ? undefined : { id, name };
  const peer = origin?.peer ?? { kind: "direct", id: "" };
  const quote = quoted && [
    replyMarker(senderLabel({ id: "", name: quoted.senderLabel }), undefined),
    asLines(contextString(quoted.text)),
    REPLY_END_MARKER,
  ];
  const words = peer.kind === "direct" || !sender ? text : labelledLine(sender, text);
  const frame = [words, quote?.join("\n")].filter(Boolean).join("\n\n");
  const parts: EntryPart[] = content.filter((part) => part.text === undefined).map(contentPart);
  // A message that has its images in it lists them too.
  const listed = parts.length > 0 ? media.filter(({ kind }) => kind !== "image") : media;
  for (const file of listed) parts.push(await filePart(file, place));
  return {
    role: "user",
    header: messageHeader({ peer, sender }, message.timestamp ?? at, place.config.agents?.defaults?.userTimezone),
    content: frame === "" ? parts : [{ type: "text", text: frame }, ...parts],
    said: [{ messageId: IMPORTED, channel, sender: sender ? senderLabel(sender) : "user", text }],
  };
}
