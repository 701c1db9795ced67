import { LRUCache } from "lru-cache";
import { DOWNLOAD_LIMIT_MB, MAX_MEDIA_BYTES } from "../../../channels/shared/download.ts";
import { accountKey, type Attachment } from "../../../machines/message.ts";
import { type Clock, withTimeout } from "../../clock.ts";
import type { AccountRef } from "../../connections/connection.ts";
import type { Connections } from "../../connections/connections.ts";
import { messageOf } from "../../errors.ts";
import type { Log } from "../../log.ts";
import { shortened } from "../../outbound/text/shortened.ts";
import type { Service } from "./services.ts";

export type Transcript = Exclude<Attachment["transcript"], "awaited" | undefined>;

const DOWNLOAD_MS = 60_000;
const MOST_CHARS = 200_000;
const DETAIL_LENGTH = 300;
/** Each agent of a broadcast asks for the same recording. */
const SHARED = 64;

export interface TranscriberPorts {
  connections: Pick<Connections, "download">;
  clock: Clock;
  log: Log;
}

/** Makes text of recordings. */
export class Transcriber {
  readonly #recent = new LRUCache<string, Promise<Transcript>>({ max: SHARED });

  constructor(
    private readonly ports: TranscriberPorts,
    private readonly closed: AbortSignal,
  ) {}

  /** It never rejects: what went wrong is the result, in words for the model. */
  transcribe(account: AccountRef, file: Attachment, services: readonly Service[]): Promise<Transcript> {
    const key = JSON.stringify([accountKey(account), file.ref]);
    const known = this.#recent.get(key);
    if (known) return known;
    const work = this.#transcribe(account, file, services);
    this.#recent.set(key, work);
    void work.then((transcript) => "problem" in transcript && this.#recent.delete(key));
    return work;
  }

  forgetRecent(): void {
    this.#recent.clear();
  }

  async #transcribe(account: AccountRef, file: Attachment, services: readonly Service[]): Promise<Transcript> {
    if ((file.bytes ?? 0) > MAX_MEDIA_BYTES) return { problem: `it is larger than ${DOWNLOAD_LIMIT_MB} MB` };
    let bytes: Uint8Array | undefined;
    try {
      bytes = await this.#within(DOWNLOAD_MS, (signal) => this.ports.connections.download(account, file, signal));
    } catch (error) {
      this.#warn(`could not fetch a voice message: ${messageOf(error)}`);
    }
    if (!bytes) return { problem: "the download failed" };
    if (bytes.length === 0) return { problem: "it is empty" };

    let outcome: Transcript = { problem: "it is too large for the transcription service" };
    for (const service of services.filter(({ maxBytes = Infinity }) => bytes.length <= maxBytes)) {
      outcome = await this.#ask(service, bytes, file.mimeType ?? "");
      if ("text" in outcome) return outcome.text === "" ? { problem: "no speech was heard in it" } : outcome;
    }
    return outcome;
  }

  async #ask(service: Service, bytes: Uint8Array, mimeType: string): Promise<Transcript> {
    const { requestTranscript, ServiceError } = await import("./request.ts");
    try {
      const text = await this.#within(service.timeoutMs, (signal) =>
        requestTranscript(service, bytes, mimeType, signal),
      );
      return { text: shortened(text, service.maxChars ?? MOST_CHARS) };
    } catch (error) {
      const isKnown = error instanceof ServiceError || error instanceof TooSlowError;
      const what = isKnown ? error.message : "could not be reached";
      const detail =
        error instanceof ServiceError ? error.detail : isKnown ? "" : messageOf((error as Error).cause ?? error);
      this.#warn(
        `the transcription service ${service.name} ${what}${detail && `: ${shortened(detail, DETAIL_LENGTH)}`}`,
      );
      return { problem: `the transcription service ${what}` };
    }
  }

  #within<T>(ms: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const expired = (): Error => new TooSlowError(`did not answer within ${ms / 1000} s`);
    return withTimeout(this.ports.clock, ms, expired, (late) => work(AbortSignal.any([late, this.closed])));
  }

  #warn(problem: string): void {
    if (!this.closed.aborted) this.ports.log.warn(problem);
  }
}

class TooSlowError extends Error {}
