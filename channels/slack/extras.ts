import { ChannelError, type ChannelLog, type Link } from "../contract.ts";
import { Refusal } from "../shared/http.ts";

/** The message was deleted meanwhile, which an operator cannot mend. */
const GONE = new Set<unknown>(["message_not_found", "invalid_thread_ts"]);

/** Makes the requests that a reply can do without, and warns once of each kind that Slack refuses. */
export class Extras {
  readonly #refused = new Set<string>();
  #link: Link | undefined;

  constructor(private readonly log: ChannelLog) {}

  /** Warnings end with their connection, so a new one is told afresh. */
  reportTo(link: Link): void {
    this.#link = link;
    this.#refused.clear();
  }

  /** Resolves with false if Slack refuses. Any other failure is thrown. */
  async attempt(subject: string, request: () => Promise<unknown>): Promise<boolean> {
    try {
      await request();
      if (this.#refused.delete(subject)) this.#link?.clearWarning?.(subject);
      return true;
    } catch (error) {
      if (!(error instanceof ChannelError) || error.failure !== "permanent") throw error;
      if (!(error instanceof Refusal && GONE.has(error.code))) this.#warn(subject, error);
      return false;
    }
  }

  #warn(subject: string, { message }: ChannelError): void {
    if (this.#refused.has(subject)) return;
    this.#refused.add(subject);
    const problem = `${subject} is not shown. ${message}`;
    // In a cluster, a gateway that sends need not be the one that listens.
    if (this.#link && !this.#link.signal.aborted) this.#link.warn?.(subject, problem);
    else this.log.warn(problem);
  }
}
