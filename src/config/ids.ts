export const DEFAULT_AGENT = "main";
export const DEFAULT_ACCOUNT = "default";

const VALID_ID = /^[a-z0-9][a-z0-9_-]{0,63}$/;
const PROTOTYPE_NAMES = new Set(["__proto__", "prototype", "constructor"]);

function normaliseId(raw: string): string {
  const id = raw.trim().toLowerCase();
  if (VALID_ID.test(id)) return id;
  return id
    .replace(/[^a-z0-9_-]+/g, "-")
    .replace(/^-+|-+$/g, "")
    .slice(0, 64);
}

export function normaliseAgentId(raw: string): string {
  return normaliseId(raw) || DEFAULT_AGENT;
}

export function normaliseAccountId(raw: string): string {
  const id = normaliseId(raw);
  return id === "" || PROTOTYPE_NAMES.has(id) ? DEFAULT_ACCOUNT : id;
}

/** Whether normalising drops more than case and punctuation, so that what is left may be someone else's ID. */
export function isGarbled(raw: string): boolean {
  const id = raw.trim().toLowerCase();
  return !/^[ -~]{1,64}$/.test(id) || normaliseId(id) === "";
}

/** A blank account is the default one, as in OpenClaw. */
export const isGarbledAccount = (raw: string): boolean =>
  raw.trim() !== "" && (isGarbled(raw) || PROTOTYPE_NAMES.has(normaliseId(raw)));

/** The declared name that differs from this one at most in case or width. */
export function nameAmong(declared: readonly string[] | undefined, name: string): string | undefined {
  const fold = (text: string): string => text.normalize("NFKC").trim().toLowerCase();
  return declared?.find((other) => fold(other) === fold(name));
}
