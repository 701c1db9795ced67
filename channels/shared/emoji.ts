const EMOJI_STYLE = "\ufe0f";

/** Made when first needed, since it takes a megabyte. */
let oneEmoji: RegExp | undefined;

/** The standard form of a text that is one emoji. Writers add or drop the variation selector. */
export function standardEmoji(text: string): string | undefined {
  const pattern = (oneEmoji ??= new RegExp(String.raw`^\p{RGI_Emoji}$`, "v"));
  return [text, text + EMOJI_STYLE, withoutSelector(text)].find((form) => pattern.test(form));
}

/** For looking an emoji up in a platform's table, whose spellings may lack the variation selector. */
export const withoutSelector = (emoji: string): string => emoji.replaceAll(EMOJI_STYLE, "");

/** The same, where the platform has no skin tones either. */
export const withoutVariants = (emoji: string): string => withoutSelector(emoji).replace(/\p{Emoji_Modifier}/gu, "");
