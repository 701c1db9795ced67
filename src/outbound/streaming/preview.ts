import { ChannelError } from "../../../channels/contract.ts";
import type { RichText } from "../../../machines/rich-text.ts";
import type { Cancel, Clock } from "../../clock.ts";
import type { Log } from "../../log.ts";

/** One conversation on a platform. */
export interface PreviewTarget {
  /** Resolves to the new message's ID. */
  send(content: RichText): Promise<string | undefined>;
  edit(messageId: string, content: RichText): Promise<void>;
  /** Has the message deleted, however long that takes. */
  release(messageId: string): void;
}

export interface PreviewOptions {
  target: PreviewTarget;
  /** Gives the first chunk of the text, or nothing if it is blank. */
  render(markdown: string): RichText | undefined;
  clock: Clock;
  log: Pick<Log, "debug">;
}

const EDIT_INTERVAL_MS = 1000;
/** The longest that a slow preview may hold up the final. */
const CLOSE_WAIT_MS = 2000;

/** One message that is edited while a turn runs. Its failures never reach the turn. */
export class Preview {
  #wanted: string | undefined;
  #shown: string | undefined;
  #messageId: string | undefined;
  #request: Promise<void> | undefined;
  #cancelTimer: Cancel | undefined;
  /** Timers and not times, which would be wrong once the clock is set back. */
  readonly #pauses = new Set<Cancel>();
  #stopped = false;
  #closing: Promise<string | undefined> | undefined;

  constructor(private readonly options: PreviewOptions) {}

  /** Replaces the text. Only the latest text is ever rendered. */
  show(markdown: string): void {
    this.#wanted = markdown;
    this.#schedule();
  }

  /** Makes no request for this long. */
  pause(ms: number): void {
    if (this.#stopped) return;
    const { clock } = this.options;
    const cancel = clock.at(clock.now() + ms, () => {
      this.#pauses.delete(cancel);
      this.#schedule();
    });
    this.#pauses.add(cancel);
  }

  /** Takes back the text, whether or not it has been sent yet. */
  retract(): void {
    this.#wanted = undefined;
    if (this.#messageId !== undefined || this.#request) this.show("…");
  }

  /** Stops editing. If this gives an ID, the message is the caller's to edit or delete. */
  close(): Promise<string | undefined> {
    this.#stopped = true;
    this.#cancelTimer?.();
    for (const cancel of this.#pauses) cancel();
    return (this.#closing ??= this.#handOver());
  }

  /** Closes the preview and releases its message. Never rejects. */
  async discard(): Promise<void> {
    if (await this.close()) this.#release();
  }

  #schedule(): void {
    if (this.#stopped || this.#wanted === undefined || this.#request || this.#cancelTimer || this.#pauses.size > 0)
      return;
    const { clock } = this.options;
    this.#cancelTimer = clock.at(clock.now(), () => {
      this.#cancelTimer = undefined;
      this.#request = this.#update().finally(() => {
        this.#request = undefined;
        this.#schedule();
      });
    });
  }

  async #update(): Promise<void> {
    const { target, log } = this.options;
    const markdown = this.#wanted ?? "";
    this.#wanted = undefined;
    try {
      const content = this.options.render(markdown);
      // Rendering is throttled too, since a text that has outgrown its first chunk keeps changing to no effect.
      if (content) this.pause(EDIT_INTERVAL_MS);
      if (!content || JSON.stringify(content) === this.#shown) return;
      if (this.#messageId === undefined) this.#messageId = await target.send(content);
      else await target.edit(this.#messageId, content);
      this.#shown = JSON.stringify(content);
      if (this.#messageId === undefined) this.#stopped = true;
    } catch (error) {
      const retryAfterMs = error instanceof ChannelError ? error.retryAfterMs : undefined;
      if (retryAfterMs === undefined) this.#stopped = true;
      else this.pause(retryAfterMs);
      this.#wanted ??= markdown;
      log.debug(`could not update a preview: ${String(error)}`);
    }
  }

  async #handOver(): Promise<string | undefined> {
    const { clock } = this.options;
    const request = this.#request;
    if (!request) return this.#messageId;
    const landed = await new Promise<boolean>((resolve) => {
      const cancel = clock.at(clock.now() + CLOSE_WAIT_MS, () => resolve(false));
      void request.then(cancel).then(() => resolve(true));
    });
    if (landed) return this.#messageId;
    // A late edit would overwrite the final, so the message cannot be handed over.
    if (this.#messageId === undefined) void request.then(() => this.#release());
    else this.#release();
    return undefined;
  }

  #release(): void {
    if (this.#messageId !== undefined) this.options.target.release(this.#messageId);
    this.#messageId = undefined;
  }
}
