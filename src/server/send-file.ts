import { extname } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import type { Context, Env } from "hono";
import type { ServedFile } from "../../channels/contract.ts";
import type { Download } from "./webchat/download.ts";

/** None of these can hold a script. The console may have the same origin, so any other file is only a download. */
const SHOWN = new Map([
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".png", "image/png"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
  [".mp3", "audio/mpeg"],
  [".m4a", "audio/mp4"],
  [".mp4", "video/mp4"],
]);

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; img-src 'self'; media-src 'self'; sandbox allow-same-origin allow-downloads",
  "x-content-type-options": "nosniff",
  "x-robots-tag": "noindex",
  "referrer-policy": "no-referrer",
  "cache-control": "private, max-age=3600",
  "accept-ranges": "bytes",
};

/** A header's extended value takes fewer characters bare than a URL does. Half a surrogate pair is replaced first. */
const encodeName = (name: string): string =>
  encodeURIComponent(Buffer.from(name).toString()).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);

/** A transcript's file. Whatever it is, a browser that is led to it only saves it. */
export function sendDownload(c: Context, { bytes, imageType, fileName }: Download): Response {
  return c.body(new Uint8Array(bytes), 200, {
    "content-security-policy": "default-src 'none'; sandbox",
    "content-type": imageType ?? "application/octet-stream",
    "content-disposition": `attachment; filename*=UTF-8''${encodeName(fileName)}`,
  });
}

/** Streams a file that a channel has offered, whole or in the ranges that players ask for. */
export async function sendFile<E extends Env>(c: Context<E, string>, file: ServedFile | undefined): Promise<Response> {
  const missing = (): Response => c.text("There is no such file, or its address has expired.", 404);
  if (!file) return missing();
  const type = SHOWN.get(extname(file.fileName).toLowerCase());
  const onFound = (): void => {
    for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
    c.header("content-type", type ?? "application/octet-stream");
    c.header("content-disposition", `${type ? "inline" : "attachment"}; filename*=UTF-8''${encodeName(file.fileName)}`);
  };
  return (await serveStatic<E>({ path: file.path, onFound })(c, async () => {})) ?? missing();
}
