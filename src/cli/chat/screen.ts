import { clearScreenDown, cursorTo, type Interface, moveCursor } from "node:readline";
import { wrapAnsi } from "fast-wrap-ansi";
import { excerpt, printable } from "../output.ts";

/** More would push the prompt's first row off a small screen, from where it cannot be wiped. */
const MOST_NOTES = 5;

export interface Screen {
  write(text: string): void;
}

export interface Terminal extends NodeJS.WritableStream {
  columns: number;
}

export interface PromptStatus {
  state: string;
  /** On the gateway's disk, but taken by no run yet. */
  waiting: string[];
  sending: string[];
}

export const plainScreen: Screen = { write: (text) => void process.stdout.write(printable(text)) };

/** Keeps a prompt below the output, so that a person can type while a reply streams. */
export class PromptScreen implements Screen {
  /** The last row of output, which is still growing and so is drawn as part of the prompt. */
  #open = "";
  #status: PromptStatus = { state: "connecting", waiting: [], sending: [] };
  #isClosed = false;

  constructor(
    private readonly input: Interface,
    private readonly terminal: Terminal,
  ) {
    input.on("close", () => (this.#isClosed = true));
    // The line comes back from the gateway, in its place in the transcript.
    input.on("line", (line) => {
      // Readline moves to a new row as soon as one is full, as if a further character followed.
      const shown = `${input.getPrompt()}${line}.`;
      this.#erase(wrapAnsi(shown, terminal.columns, { hard: true, trim: false, wordWrap: false }).split("\n").length);
      input.prompt();
    });
  }

  get status(): PromptStatus {
    return this.#status;
  }

  write(text: string): void {
    const lines = (this.#open + printable(text).replaceAll("\t", "    ")).split("\n");
    // Readline miscounts a prompt row that is exactly full, so the last column stays free.
    const wrap = (line: string): string => wrapAnsi(line, this.terminal.columns - 1, { hard: true, trim: false });
    const rows = lines.flatMap((line) => wrap(line).split(/\n ?/));
    this.#open = rows.pop() ?? "";
    this.#draw(rows);
  }

  show(changes: Partial<PromptStatus>): void {
    this.#status = { ...this.#status, ...changes };
    this.#draw([]);
  }

  #prompt(): string {
    const { state, waiting, sending } = this.#status;
    const notes = [
      ...waiting.map((text) => `[waiting] ${excerpt(text, 50)}`),
      ...sending.map((text) => `[not sent yet] ${excerpt(text, 50)}`),
    ];
    const rows = [this.#open, ...notes.slice(-MOST_NOTES).map(printable), state === "idle" ? "> " : `(${state}) > `];
    return rows.filter(Boolean).join("\n");
  }

  #erase(rows: number): void {
    moveCursor(this.terminal, 0, -rows);
    cursorTo(this.terminal, 0);
    clearScreenDown(this.terminal);
  }

  #draw(settled: string[]): void {
    if (this.#isClosed) return;
    const { rows } = this.input.getCursorPos();
    this.#erase(rows);
    // Readline goes back up by the height of its last prompt before it draws the next.
    this.terminal.write(settled.map((row) => `${row}\n`).join("") + "\n".repeat(rows));
    this.input.setPrompt(this.#prompt());
    this.input.prompt(true);
  }
}
