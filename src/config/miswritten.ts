// Other programs' ways to refer to a variable. None is filled in, here or in OpenClaw.

export interface Miswritten {
  cause: string;
  /** `stated` says that it is a variable, `likely` can hardly be anything else, and `possible` may be plain text. */
  certainty: "stated" | "likely" | "possible";
}

const NAME = String.raw`(?<name>[A-Za-z_]\w*)`;
const NAMESPACE = String.raw`(?:(?:process\.)?env|ENV|secrets|vars)[.:]`;
const CAPITALS = String.raw`(?<name>[A-Z][A-Z0-9_]+)`;

/** The first that matches counts. */
const FORMS: readonly [RegExp, Miswritten["certainty"]][] = [
  [new RegExp(String.raw`(?:\$?\{\{?\s*|\$)${NAMESPACE}${NAME}(?:\s*\}\}?)?`), "stated"],
  [new RegExp(String.raw`^(?:secretref-env|__env__):${NAME}$`), "stated"],
  [new RegExp(String.raw`\$\{${NAME}(?<fallback>(?::[-=?+]?|[-=?+]|\s*\|\|)[^}]*)\}`), "likely"],
  [new RegExp(String.raw`\$?\{\{\s*\.?${NAME}\s*\}\}`), "likely"],
  [new RegExp(String.raw`\$\{\s*(?<name>[A-Za-z_][\w.-]*)\s*\}`), "likely"],
  [new RegExp(String.raw`\$\{${CAPITALS}(?![\w}])`), "possible"],
  [new RegExp(String.raw`\$\(?${CAPITALS}\b\)?`), "possible"],
  [new RegExp(String.raw`^%${CAPITALS}%$`), "possible"],
];

/** A name that a random password is unlikely to hold. */
export const isVariableLike = (name: string): boolean =>
  /^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$|^[A-Z]*(?:TOKEN|KEY|SECRET|PASSWORD)$/.test(name);

/** The first such reference in a text. Of a secret, the cause quotes only what cannot be part of its value. */
export function findMiswritten(template: string, isSecret = false): Miswritten | undefined {
  const text = template.replace(/\$\$\{[^}]*\}|\$\{[A-Z_][A-Z0-9_]*\}/g, "\0");
  for (const [pattern, usual] of FORMS) {
    const match = pattern.exec(text);
    if (!match) continue;
    const { name = "", fallback } = match.groups ?? {};
    const isWord = /(?:^|\s)$/.test(text.slice(0, match.index)) && text.endsWith(match[0]);
    const certainty = usual === "possible" && isWord && isVariableLike(name) ? "likely" : usual;
    // Random passwords have dollar signs and capitals in them.
    if (isSecret && certainty === "possible" && !isWord) continue;
    const shown = isSecret && certainty !== "stated" && !isVariableLike(name.toUpperCase()) ? "NAME" : name;
    const written = match[0].replace(fallback ?? "\0", ":-…").replace(name, () => (shown === name ? name : "…"));
    const right = `\${${shown.toUpperCase().replace(/\W/g, "_")}}`;
    const rule = fallback ? ", and put a default in env.vars" : /[a-z]/.test(name) ? ", in capitals" : "";
    return { cause: `${written} is not how a variable is written (write ${right}${rule})`, certainty };
  }
  return undefined;
}

/** Why a URL from a checked config cannot be used, if a reference in it is to blame. */
export function unfilledInUrl(url: string): string | undefined {
  const unset = /\$\{([A-Z_][A-Z0-9_]*)\}/.exec(url)?.[1];
  if (unset) return `needs the variable ${unset}, which is not set`;
  const miswritten = findMiswritten(url);
  const hasHost = /^[^${}]+$/.test(URL.parse(url)?.host ?? "");
  return miswritten && (!hasHost || url.includes("${")) ? `cannot be used: ${miswritten.cause}` : undefined;
}
