import { SilenceFilter } from "../text/silence.ts";
import { type Parted, type ReplyTarget, TagFilter } from "../text/tags.ts";

/**
 * Says what may be shown of a model's text so far. It withholds whatever could still become `NO_REPLY` or a tag,
 * so the output is the same however the text is cut into deltas. One filter serves one text.
 */
export class StreamFilter {
  readonly #tags = new TagFilter();
  #silence = new SilenceFilter();

  get replyTo(): ReplyTarget | undefined {
    return this.#tags.replyTo;
  }

  /** Whether `NO_REPLY` was all there was. Known after `end`. */
  get silent(): boolean {
    return this.#silence.silent;
  }

  /** The model wrote a tool call, or its result, as text. */
  get hidTools(): boolean {
    return this.#tags.hidTools;
  }

  push(delta: string): Parted {
    return this.#withoutSilence(this.#tags.push(delta));
  }

  end(): Parted {
    const parted = this.#withoutSilence(this.#tags.end());
    return { ...parted, text: parted.text + this.#silence.end() };
  }

  /** Filters a text that is already complete. */
  whole(text: string): Parted {
    const most = this.push(text);
    const rest = this.end();
    return { text: (rest.retracts ? "" : most.text) + rest.text, thinking: most.thinking + rest.thinking };
  }

  #withoutSilence(parted: Parted): Parted {
    if (parted.retracts) this.#silence = new SilenceFilter();
    return { ...parted, text: this.#silence.push(parted.text) };
  }
}
