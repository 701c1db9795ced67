import { filetypeextension } from "magic-bytes.js";
import mime from "mime/lite";
import { jsonIn } from "../../../channels/json.ts";
import { readBounded } from "../../../channels/shared/download.ts";
import type { Service } from "./services.ts";

const MOST_ANSWER_BYTES = 4 * 1024 * 1024;
const EXTENSIONS = ["ogg", "mp3", "m4a", "mp4", "wav", "webm", "flac"];
/** Services go by a file's name and know only those above, although they read these too. */
const OTHER_NAMES: Record<string, string> = {
  oga: "ogg",
  ogx: "ogg",
  opus: "ogg",
  mpga: "mp3",
  aac: "m4a",
  adts: "m4a",
  weba: "webm",
};

/** The service's own words are for the log alone, since they may quote a key. */
export class ServiceError extends Error {
  constructor(
    message: string,
    readonly detail = "",
  ) {
    super(message);
  }
}

function extensionOf(bytes: Uint8Array, mimeType: string): string {
  const candidates = [...filetypeextension(bytes), mime.getExtension(mimeType) ?? "ogg"];
  const names = candidates.map((extension) => OTHER_NAMES[extension] ?? extension);
  return names.find((name) => EXTENSIONS.includes(name)) ?? names[0] ?? "ogg";
}

/** Makes one request, and resolves with what was said. */
export async function requestTranscript(
  service: Service,
  bytes: Uint8Array,
  mimeType: string,
  signal: AbortSignal,
): Promise<string> {
  const { url, headers, model, language, prompt } = service;
  const body = new FormData();
  for (const [name, value] of Object.entries({ model, language, prompt, response_format: "json" }))
    if (value) body.set(name, value);
  body.set("file", new Blob([new Uint8Array(bytes)], { type: mimeType }), `voice.${extensionOf(bytes, mimeType)}`);

  // A redirect could take the key to another host.
  const response = await fetch(url, { method: "POST", headers, body, signal, redirect: "manual" });
  const answer = String((response.body && (await readBounded(response.body, MOST_ANSWER_BYTES))) ?? "");
  if (!response.ok) throw new ServiceError(`answered HTTP ${response.status}`, answer);
  const { text } = (jsonIn(answer) ?? {}) as { text?: unknown };
  if (typeof text !== "string") throw new ServiceError("gave an answer that is no transcript", answer);
  return text.trim();
}
