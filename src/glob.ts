/** Whether `name` fits `pattern`, where `*` stands for any text. Case is ignored, and nothing is ever backtracked. */
export function matchesGlob(pattern: string, name: string): boolean {
  const text = name.toLowerCase();
  const [head = "", ...middle] = pattern.toLowerCase().split("*");
  const tail = middle.pop();
  if (tail === undefined) return text === head;
  if (!text.startsWith(head)) return false;

  // The leftmost place for each piece leaves the most room for the rest.
  let position = head.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, position);
    if (found === -1) return false;
    position = found + piece.length;
  }
  return text.length - tail.length >= position && text.endsWith(tail);
}
