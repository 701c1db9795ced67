const EMOJI_STYLE = "\ufe0f";

/** Made when first needed, since it takes a megabyte. */
let oneEmoji: RegExp | undefined;

/** The standard form of a text that is one emoji. Writers add or drop the variation selector. */
export function standardEmoji(text: string): string | undefined {
  const pattern = (oneEmoji ??= new RegExp(String.raw`^\p{RGI_Emoji}$`, "v"));
  return [text, text + EMOJI_STYLE, text.replaceAll(EMOJI_STYLE, "")].find((form) => pattern.test(form));
}
