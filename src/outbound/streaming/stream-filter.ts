import { SilenceFilter } from "../text/silence.ts";
import { type Parted, type ReplyTarget, TagFilter } from "../text/tags.ts";

/**
 * Says what may be shown of a model's text so far. It withholds whatever could still become `NO_REPLY`, a think tag or
 * a reply tag, so the output is the same however the text is cut into deltas. One filter serves one text.
 */
export class StreamFilter {
  readonly #tags = new TagFilter();
  readonly #silence = new SilenceFilter();

  get replyTo(): ReplyTarget | undefined {
    return this.#tags.replyTo;
  }

  /** Whether `NO_REPLY` was all there was. Known after `end`. */
  get silent(): boolean {
    return this.#silence.silent;
  }

  push(delta: string): Parted {
    const { text, thinking } = this.#tags.push(delta);
    return { text: this.#silence.push(text), thinking };
  }

  end(): Parted {
    const { text, thinking } = this.#tags.end();
    return { text: this.#silence.push(text) + this.#silence.end(), thinking };
  }
}
