const COMMON_CJK = /[\u3000-\u319f\u4e00-\u9fa5\uac00-\ud7af\uff01-\uff60]+/g;
// The last mark of a run stands for the run.
const SENTENCE_END = /[.!?](?=\s|$)|[。！？．｡]+/g;

/** Length in UTF-16 units, where a common CJK character counts four because it says about that much more. */
export function weightedLength(text: string): number {
  return text.length + 3 * (text.length - text.replace(COMMON_CJK, "").length);
}

/** Whether a final reads as an answer meant for someone, rather than as the model's note to itself. */
export function isSubstantive(text: string): boolean {
  const trimmed = text.trim();
  const length = weightedLength(trimmed);
  return length >= 280 || (length >= 120 && (trimmed.match(SENTENCE_END)?.length ?? 0) >= 2);
}
