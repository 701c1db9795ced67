export const E164 = /^\+[1-9]\d{4,14}$/;

/** A number as people write it, such as `+1 (555) 000-1111`, in E.164. */
export function phoneNumber(text: string): string | undefined {
  const number = text.replace(/[\s().-]/g, "");
  return E164.test(number) ? number : undefined;
}
