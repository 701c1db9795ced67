import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { UserError } from "../../errors.ts";
import { statsOf } from "./disk.ts";

export const MOST_TEXT_MB = 8;

const MARKS = { utf8: "\xef\xbb\xbf", utf16le: "\xff\xfe", utf16be: "\xfe\xff" };

/** A file's text with its own line ends, and what it takes to save it the same way. */
export interface Decoded {
  text: string;
  /** The encoding that its byte order mark gives. Without one it is UTF-8. */
  marked?: keyof typeof MARKS;
  /** It is in some other encoding, so characters have been replaced. */
  isLossy?: true;
}

export const isMarkdown = (name: string): boolean => /\.(?:md|markdown)$/i.test(name);

/** The bytes of a regular file at a real path. The message of a failure is a clause about the file. */
export function readBytes(real: string, mostMb = MOST_TEXT_MB): Buffer {
  const stats = statsOf(real);
  if (stats && !stats.isFile())
    throw new UserError(stats.isDirectory() ? "it is a folder" : "it is not a regular file");
  // In case it has been swapped for a link or a pipe since.
  const descriptor = openSync(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const opened = fstatSync(descriptor);
    if (!opened.isFile()) throw new UserError("it is not a regular file");
    if (opened.size > mostMb * 2 ** 20) throw new UserError(`it is larger than ${mostMb} MB`);
    // The files of /proc claim to be empty, and hold the process's secrets.
    return opened.size === 0 ? Buffer.alloc(0) : readFileSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Nothing if it is not text. */
export function decode(bytes: Buffer): Decoded | undefined {
  const head = bytes.toString("latin1", 0, 3);
  const marked = (["utf8", "utf16le", "utf16be"] as const).find((name) => head.startsWith(MARKS[name]));
  const body = bytes.subarray(marked ? MARKS[marked].length : 0);
  const isWide = marked === "utf16le" || marked === "utf16be";
  if (isWide && body.length % 2 === 1) return undefined;
  const text = (marked === "utf16be" ? Buffer.from(body).swap16() : body).toString(isWide ? "utf16le" : "utf8");
  return text.includes("\0") ? undefined : { text, marked, ...(!isWide && !isUtf8(body) && { isLossy: true }) };
}

export function encode({ text, marked }: Decoded): Buffer {
  const body = Buffer.from(text, marked === undefined || marked === "utf8" ? "utf8" : "utf16le");
  const mark = Buffer.from(marked ? MARKS[marked] : "", "latin1");
  return Buffer.concat([mark, marked === "utf16be" ? body.swap16() : body]);
}

export const withLineFeeds = (text: string): string => text.replaceAll("\r\n", "\n");

/** Gives a text the line ends that another's first line has. */
export function withLineEndsOf(model: string, text: string): string {
  const end = /\r?\n/.exec(model)?.[0];
  return end === undefined ? text : withLineFeeds(text).replaceAll("\n", end);
}

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  ENOTDIR: "a part of its path is not a folder",
  EEXIST: "a part of its path is not a folder",
  EACCES: "the gateway has no permission",
  EPERM: "the gateway has no permission",
  EROFS: "its disk is read-only",
  ENOSPC: "its disk is full",
  ELOOP: "its links lead in a circle",
  ENAMETOOLONG: "its name is too long",
};

/** Why a file could not be used, without the paths that a system's message holds. */
export function causeOf(error: unknown): string {
  if (error instanceof UserError) return error.message;
  const { code } = error as NodeJS.ErrnoException;
  if (code === undefined) throw error;
  return CAUSES[code] ?? `the system answered ${code}`;
}
