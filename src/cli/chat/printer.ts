import { nameOf } from "../../../visualizations/chat/files.ts";
import {
  describeAuthorship,
  describeFate,
  followsItsText,
  numbered,
  sentBy,
} from "../../../visualizations/chat/replies.ts";
import { type ChatButtons, type ChatEntry, type EventFrame, isRunning } from "../../../visualizations/chat/protocol.ts";
import type { Screen } from "./screen.ts";

/** Writes a session's events as text. A reply that was streamed is not written again when it is stored. */
export class Printer {
  #streamed = "";
  #step: number | undefined;
  #isRunning = false;
  #joinedMidway = false;
  #previous: ChatEntry | undefined;

  constructor(
    private readonly screen: Screen,
    /** Whether to show what people said, as well as the answers. */
    private readonly showsPeople: boolean,
  ) {}

  print({ event, payload }: EventFrame): void {
    if (event === "chat.entry") this.#entry(payload.entry);
    else if (event === "chat.fate") this.line(describeFate(payload));
    else if (event === "chat.reply")
      this.line(payload.media && `[The agent sent a file, which the console shows: ${nameOf(payload.media)}]`);
    else if (event === "chat.state") {
      this.#isRunning = isRunning(payload);
      this.#joinedMidway &&= this.#isRunning;
    } else if (event === "chat.delta" && !this.#joinedMidway) {
      if (payload.step !== this.#step || payload.retracts) this.#endStream();
      this.#step = payload.step;
      this.#streamed += payload.text;
      this.screen.write(payload.text);
    }
  }

  /** An answer that is under way has lost its first words, so it is written whole once it is stored. */
  caughtUp(): void {
    this.#joinedMidway = this.#isRunning;
  }

  line(text: string | undefined): void {
    if (!text) return;
    this.#endStream();
    this.screen.write(`${text}\n`);
  }

  #endStream(): void {
    if (this.#streamed !== "") this.screen.write("\n");
    this.#streamed = "";
  }

  #buttons({ text, labels, pressed }: ChatButtons, previous: ChatEntry | undefined): void {
    if (!followsItsText(previous)) this.line(text);
    this.line(numbered(labels.map((label, index) => (index === pressed ? `${label} [chosen]` : label))));
  }

  #entry(entry: ChatEntry): void {
    const previous = this.#previous;
    this.#previous = entry;
    if (entry.role === "notice") this.line(entry.text);
    else if (entry.role === "tool" && entry.buttons) this.#buttons(entry.buttons, previous);
    else if (entry.role === "tool") this.line(entry.isError ? `[${entry.name} failed]` : undefined);
    else if (entry.role === "assistant" && entry.posted) this.line(`[${describeAuthorship(entry)}] ${entry.text}`);
    else if (entry.role === "assistant") {
      this.#joinedMidway = false;
      const wasStreamed = this.#streamed === entry.text;
      this.#endStream();
      if (!wasStreamed) this.line(entry.text);
      if (entry.unsent) this.line(`[${describeAuthorship(entry)}]`);
      for (const call of entry.calls)
        this.line(sentBy(call) ?? `[calls ${call.name} ${JSON.stringify(call.arguments)}]`);
    } else if (this.showsPeople) {
      for (const { channel, sender, text, typed = text, startedBy } of entry.said) {
        const who = channel === "webchat" ? "" : `${sender} on ${channel} `;
        this.line(`\n${startedBy ? `[Started by ${startedBy}] ` : who}> ${typed}`);
      }
    }
  }
}
