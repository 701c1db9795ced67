import { type BreakPreference, LOOKAHEAD } from "./breaks.ts";
import { type Fence, fenceAfter } from "./fences.ts";

const SENTENCE_MARK = /[.!?…。！？｡]/;

/** Tells cheaply whether a delta may have completed a break, so that the text is not searched again for each one. */
export class BreakWatcher {
  #fence: Fence | undefined;
  #line = "";
  #tail = "";

  constructor(private readonly preference: BreakPreference) {}

  sees(delta: string): boolean {
    const ended = delta.split("\n");
    const started = ended.pop() ?? "";
    let sawLineBreak = false;
    for (const part of ended) {
      const line = this.#line + part;
      this.#line = "";
      this.#fence = fenceAfter(this.#fence, line);
      sawLineBreak ||= !this.#fence && (this.preference !== "paragraph" || line.trim() === "");
    }
    this.#line += started;
    const recent = this.#tail + delta;
    this.#tail = recent.slice(-LOOKAHEAD);
    return sawLineBreak || (this.preference === "sentence" && !this.#fence && SENTENCE_MARK.test(recent));
  }
}
