import { distance } from "fastest-levenshtein";

const plain = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");
const letters = (name: string): string => name.split("").sort().join("");

/** The known name that `written` is most likely a slip for. */
export function nearMiss(written: string, known: readonly string[]): string | undefined {
  const name = plain(written);
  const slips = known.flatMap((candidate) => {
    const other = plain(candidate);
    // Swapping two letters costs two edits, which a short name could not otherwise afford.
    const allowed = other.length > 6 || letters(name) === letters(other) ? 2 : other.length > 3 ? 1 : 0;
    const edits = distance(name, other);
    return edits <= allowed ? [{ candidate, edits }] : [];
  });
  return slips.sort((a, b) => a.edits - b.edits)[0]?.candidate;
}
