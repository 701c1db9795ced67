import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";

const MOST_KEPT = 10_000;

export const digestOfFile = (bytes: Buffer): string => hash("sha256", bytes, "base64url");

interface Sighting {
  digest: string;
  /** The prompt had the file with a part cut out. */
  isPartial?: boolean;
}

/** What each session last saw of each file, so that none replaces a file with a version that lacks what it never saw. */
export class Sightings {
  readonly #seen = new LRUCache<string, Sighting>({ max: MOST_KEPT });
  readonly #writers = new LRUCache<string, string>({ max: MOST_KEPT });

  saw(session: string, real: string, sighting: Sighting): void {
    const key = `${session}\0${real}`;
    if (!sighting.isPartial || this.#seen.get(key)?.digest !== sighting.digest) this.#seen.set(key, sighting);
  }

  /** `before` is the digest of what an edit changed. Editing a file shows a session no more of it than it had seen. */
  wrote(session: string, real: string, digest: string, before?: string): void {
    const isPartial = before !== undefined && !this.hasSeen(session, real, before);
    this.#seen.set(`${session}\0${real}`, { digest, isPartial });
    this.#writers.set(real, session);
  }

  /** A file that the session has never looked at counts as seen, unless another session wrote it. */
  hasSeen(session: string, real: string, digest: string): boolean {
    const last = this.#seen.get(`${session}\0${real}`);
    return last ? last.digest === digest && !last.isPartial : (this.#writers.get(real) ?? session) === session;
  }
}
