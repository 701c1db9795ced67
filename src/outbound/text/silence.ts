const TOKEN = "no_reply";
/** Words that belong to the token's JSON form, by the two marks and the letter that start them. */
const WRAPPER_WORDS = new Map([
  ['{"a', "action"],
  ["``j", "json"],
]);

const SPACE = /\s/;
const PUNCTUATION = /[\p{P}`~<>]/u;
/** Beside these, a token that follows real text is being quoted as code. */
const CODE_MARK = /[`~{}<>]/;
/** After these, the token is the end of a longer name or of an address. */
const NAME_PART = /[\p{Script=Latin}\d_/\\@#=&$-]/u;
/** Characters that settle everything before them, because no form of the token holds them. */
const SETTLING = /[^\s\p{P}`~<>norelpyactijs]/iu;

/** Trims a stream of text, and removes `NO_REPLY` from its end along with the punctuation around it. */
export class SilenceFilter {
  /** Whether the token was all there was. Known once the stream has ended. */
  silent = false;
  #out = "";
  #held = "";
  #holdsToken = false;
  /** The word that the held text ends in, and how much of it has arrived. */
  #word: string | undefined;
  #matched = 0;
  #started = false;
  #previous = "";
  #lastMarks = "";

  push(delta: string): string {
    let settled = delta.length;
    while (settled > 0 && !SETTLING.test(delta.charAt(settled - 1))) settled--;
    if (settled > 0) this.#release(delta.slice(0, settled));
    for (let index = settled; index < delta.length; index++) {
      if (index > 0) this.#previous = delta.charAt(index - 1);
      this.#read(delta.charAt(index));
    }
    this.#previous = delta.at(-1) ?? this.#previous;
    return this.#take();
  }

  end(): string {
    if (this.#holdsToken && !this.#word) this.silent = !this.#started;
    else this.#release("");
    this.#held = "";
    return this.#take().trimEnd();
  }

  #take(): string {
    const out = this.#out;
    this.#out = "";
    return out;
  }

  #read(char: string): void {
    const letter = char.toLowerCase();
    if (this.#word && this.#word[this.#matched] !== letter) this.#release("");
    this.#word ??= this.#wordStartedBy(letter);
    if (this.#word) this.#spell(char, this.#word);
    else if (SPACE.test(char)) this.#holdSpace(char);
    else if (this.#couldSurroundToken(char)) {
      this.#held += char;
      this.#lastMarks = this.#lastMarks.slice(-1) + char;
    } else this.#release(char);
  }

  #wordStartedBy(letter: string): string | undefined {
    if (letter === TOKEN[0]) return this.#held !== "" || !NAME_PART.test(this.#previous) ? TOKEN : undefined;
    return WRAPPER_WORDS.get(this.#lastMarks + letter);
  }

  #spell(char: string, word: string): void {
    this.#held += char;
    if (++this.#matched < word.length) return;
    this.#holdsToken ||= word === TOKEN;
    this.#word = undefined;
    this.#matched = 0;
  }

  #holdSpace(char: string): void {
    // Punctuation that a space parts from the token belongs to the text before it.
    if (this.#started && !this.#holdsToken && this.#lastMarks !== "") this.#release("");
    this.#held += char;
  }

  #couldSurroundToken(char: string): boolean {
    return PUNCTUATION.test(char) && (!this.#started || (this.#held !== "" && !CODE_MARK.test(char)));
  }

  #release(text: string): void {
    this.#out += this.#started ? this.#held + text : (this.#held + text).trimStart();
    this.#started = true;
    this.#held = "";
    this.#holdsToken = false;
    this.#word = undefined;
    this.#matched = 0;
    this.#lastMarks = "";
  }
}
