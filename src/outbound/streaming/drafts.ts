import { codePointCut, graphemeStart } from "../text/graphemes.ts";
import { markdownOf, type Piece, type PieceSize, rejoin, SourceSplitter } from "../text/split-source.ts";
import type { Preview } from "./preview.ts";

/** Decides what a preview shows of a turn. Each kind ignores what it has no use for. Close the preview to end it. */
export interface Draft {
  text?(delta: string): void;
  /** The model started a new message, whose text will replace the last. */
  restart?(): void;
  /** One line of plain text, such as the name of a tool that started. */
  status?(line: string): void;
}

type Screen = Pick<Preview, "show">;

const STATUS_LINES = 8;
const STATUS_LINE_LENGTH = 120;
/** A quick answer never flashes a draft. */
const QUIET_START_MS = 1500;

/** Shows all the text so far. */
export function partialDraft(preview: Screen): Draft {
  let text = "";
  return {
    text(delta) {
      text += delta;
      if (delta !== "") preview.show(text);
    },
    restart: () => void (text = ""),
  };
}

/** Shows the text in steps of `minChars` to `maxChars`. */
export function blockDraft(preview: Screen, step: PieceSize): Draft {
  const size = { ...step, minChars: Math.min(step.minChars, step.maxChars) };
  let splitter = new SourceSplitter(size);
  let shown: Piece | undefined;
  return {
    text(delta) {
      for (const piece of splitter.pushEagerly(delta)) {
        shown = shown ? rejoin(shown, piece) : piece;
        preview.show(markdownOf(shown));
      }
    },
    restart() {
      splitter = new SourceSplitter(size);
      shown = undefined;
    },
  };
}

/** Shows the latest status lines. Create it when the work starts, on a preview that does not parse Markdown. */
export function progressDraft(preview: Pick<Preview, "show" | "pause">): Draft {
  preview.pause(QUIET_START_MS);
  let lines: string[] = [];
  return {
    status(line) {
      const text = line.replace(/\s+/g, " ").trim();
      if (text === "") return;
      lines = [...lines, shorten(text)].slice(-STATUS_LINES);
      preview.show(lines.join("\n"));
    },
  };
}

/** Shows the end of a text that may grow without bound, such as reasoning, in at most `maxChars`. */
export function tailDraft(preview: Screen, maxChars: number): Draft {
  let tail = "";
  let lead = "";
  return {
    text(delta) {
      tail += delta;
      if (lead.length + tail.length > maxChars) {
        lead = "…";
        // Dropping a quarter at a time keeps the text still for the reader, and leaves room to start at a word.
        const from = graphemeStart(tail, tail.length - Math.floor((maxChars - 1) * 0.75));
        tail = tail.slice(Math.max(from, tail.length - maxChars + 1)).replace(/^\S{0,20}\s+/, "");
      }
      if (delta !== "") preview.show(lead + tail);
    },
    restart: () => void (tail = lead = ""),
  };
}

function shorten(line: string): string {
  if (line.length <= STATUS_LINE_LENGTH) return line;
  const most = STATUS_LINE_LENGTH - 1;
  return `${line.slice(0, graphemeStart(line, most) || codePointCut(line, most))}…`;
}
