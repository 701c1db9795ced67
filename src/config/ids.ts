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
