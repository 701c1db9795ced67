import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Session } from "../../../storage/agent/sessions.ts";

const MOST_KEPT = 10_000;

export const digestOfFile = (bytes: Buffer): string => hash("sha256", bytes, "base64url");

/** After a reset or a compaction, the model no longer has what it read before. */
type Viewer = Pick<Session, "key" | "windowStart">;

/** Characters of a file's text. One that reaches its end ends at infinity. */
export interface Stretch {
  start: number;
  end: number;
}

const WHOLE: Stretch = { start: 0, end: Infinity };
export const NO_STRETCH: Stretch = { start: 0, end: 0 };

interface Sighting {
  digest: string;
  /** How far it has seen the text from its start, without a gap. */
  end: number;
}

const keyOf = ({ key, windowStart }: Viewer, real: string): string => `${key}\0${windowStart}\0${real}`;

/** What each session last saw of each file, so that none replaces a file with a version that lacks what it never saw. */
export class Sightings {
  readonly #seen = new LRUCache<string, Sighting>({ max: MOST_KEPT });
  readonly #writers = new LRUCache<string, string>({ max: MOST_KEPT });

  saw(viewer: Viewer, real: string, digest: string, { start, end } = WHOLE): void {
    const last = this.#seen.get(keyOf(viewer, real));
    const known = last?.digest === digest ? last.end : 0;
    this.#seen.set(keyOf(viewer, real), { digest, end: start <= known ? Math.max(known, end) : known });
  }

  /** `before` is the digest of what an edit changed. Editing a file shows a session no more of it than it had seen. */
  wrote(viewer: Viewer, real: string, digest: string, before?: string): void {
    const isCurrent = before === undefined || this.isCurrent(viewer, real, before);
    const end = before === undefined || this.sawWhole(viewer, real, before) ? Infinity : 0;
    this.#seen.set(keyOf(viewer, real), { digest: isCurrent ? digest : before, end });
    this.#writers.set(real, viewer.key);
  }

  sawWhole(viewer: Viewer, real: string, digest: string): boolean {
    const last = this.#seen.get(keyOf(viewer, real));
    return last?.digest === digest && last.end === Infinity;
  }

  /** It has not changed since the session looked at it. If it never has, no other session is known to have written it. */
  isCurrent(viewer: Viewer, real: string, digest: string): boolean {
    const last = this.#seen.get(keyOf(viewer, real));
    return last ? last.digest === digest : (this.#writers.get(real) ?? viewer.key) === viewer.key;
  }
}
