const PER_CHARACTER = 2;
/** A short reply is laid out in full, whatever its shape. */
const AT_LEAST = 2000;

/** The characters that layout may add to one reply. They are limited, so that it stays in proportion to its source. */
export class Padding {
  #left: number;

  constructor(sourceLength: number) {
    this.#left = AT_LEAST + PER_CHARACTER * sourceLength;
  }

  /** Takes that many if there are enough, and says whether there were. */
  take(characters: number): boolean {
    if (characters > this.#left) return false;
    this.#left -= Math.max(0, characters);
    return true;
  }
}
