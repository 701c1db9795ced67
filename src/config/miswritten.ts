// Other programs' ways to refer to a variable. None is filled in, here or in OpenClaw.

export interface Miswritten {
  cause: string;
  /** It says that it is a variable, as `${env.NAME}` does. */
  isStated: boolean;
  /** It is the whole text, and nobody would choose it as a password. */
  isPlain: boolean;
}

const NAME = String.raw`(?<name>[A-Za-z_]\w*)`;
const NAMESPACE = String.raw`(?:(?:process\.)?env|ENV|secrets|vars)[.:]`;
const CAPITALS = String.raw`(?<name>[A-Z][A-Z0-9_]+)`;

/** The first that matches counts. A `possible` one is common in random passwords. */
const FORMS: readonly [RegExp, "stated" | "likely" | "possible"][] = [
  [new RegExp(String.raw`(?:\$?\{\{?\s*|\$)${NAMESPACE}${NAME}(?:\s*\}\}?)?`), "stated"],
  [new RegExp(String.raw`^(?:secretref-env|__env__):${NAME}$`), "stated"],
  [new RegExp(String.raw`\$\{${NAME}(?<fallback>(?::[-=?+]?|[-=?+]|\s*\|\|)[^}]*)\}`), "likely"],
  [new RegExp(String.raw`\$?\{\{\s*\.?${NAME}\s*\}\}`), "likely"],
  [new RegExp(String.raw`\$\{\s*(?<name>[A-Za-z_][\w.-]*)\s*\}`), "likely"],
  [new RegExp(String.raw`\$\{${CAPITALS}(?![\w}])`), "possible"],
  [new RegExp(String.raw`\$\(?${CAPITALS}\b\)?`), "possible"],
  [new RegExp(String.raw`^%${CAPITALS}%$`), "possible"],
];

/** Without names such as `SECRET` and `UPER_SECRET`, of which people make passwords. */
const namesCredential = (name: string): boolean =>
  /(?:^|_)TOKEN$|_(?:KEY|PASSWORD)$|(?:HOOKS?|CLIENT|SIGNING|CHANNEL|GATEWAY)_SECRET$/i.test(name);

/** The first such reference in a text. Of a secret, the cause quotes only what cannot be part of its value. */
export function findMiswritten(template: string, isSecret = false): Miswritten | undefined {
  const text = template.trim().replace(/\$\$\{[^}]*\}|\$\{[A-Z_][A-Z0-9_]*\}/g, "\0");
  for (const [pattern, certainty] of FORMS) {
    const match = pattern.exec(text);
    if (!match) continue;
    const { name = "", fallback } = match.groups ?? {};
    const isWhole = text.replace(/^Bearer\s+/i, "") === match[0];
    if (isSecret && certainty === "possible" && !isWhole) continue;
    const isStated = certainty === "stated";
    const isPlain = isWhole && (isStated || namesCredential(name));
    if (isSecret && !isPlain)
      return { cause: "it may be meant as a variable (one is written ${NAME}, in capitals)", isStated, isPlain };
    const written = match[0].replace(fallback ?? "\0", ":-…");
    const right = `\${${name.toUpperCase().replace(/\W/g, "_")}}`;
    const rule = fallback ? ", and put a default in env.vars" : /[a-z]/.test(name) ? ", in capitals" : "";
    return { cause: `${written} is not how a variable is written (write ${right}${rule})`, isStated, isPlain };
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
