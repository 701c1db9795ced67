import { z } from "zod";
import type { Environment } from "../../channels/contract.ts";
import { INEXACT_NUMBER } from "../../channels/fields.ts";
import type { Finding, Findings, Unresolved } from "./findings.ts";
import { type Block, formatPath, isBlock, type KeyPath } from "./key-path.ts";
import { findMiswritten, type Miswritten } from "./miswritten.ts";
import { nearMiss } from "./near-miss.ts";
import { elementOf, isLenient, isSecret, type Keys, keysOf, type Schema, takesText } from "./schema-shapes.ts";
import { SecretSources } from "./secrets/sources.ts";
import { own } from "./setting.ts";
import { isProxyLogin, substitute } from "./variables.ts";

/** Keys of OpenClaw's that only look like a slip for one of ours. */
const LOOKALIKES = new Set(["models", "mode", "dm", "scope"]);

/** Lists that let more through when an entry fails to match. */
const DENY_LISTS = new Set<unknown>(["deny", "ask", "denyFrom", "exclude"]);

/** Text for a person, a model or another program, where `$HOME` or `{{name}}` may be meant as it is. */
const FREE_TEXT = /(?:^|\.)(?:\w*[pP]rompt|responsePrefix|name|realname|mentionPatterns|args|options)(?:$|[.[])/;

/** They are nearly always set, and hold no credential. */
const SHELL_VARIABLES = new Set(["HOME", "USER", "PATH", "PWD", "SHELL", "TERM", "LANG"]);

/** A credential for a server that may take any value, or none. */
const mayGoUnchecked = ([section, ...rest]: KeyPath): boolean =>
  section === "channels"
    ? rest.at(-1) === "password"
    : section === "mcp" || section === "models" || section === "tools";

const isRounded = (value: unknown): boolean => Number.isInteger(value) && !Number.isSafeInteger(value);

function describe(issue: z.core.$ZodIssue, base: KeyPath): Finding[] {
  const path = [...base, ...issue.path.map((key) => (typeof key === "number" ? key : String(key)))];
  if (issue.code === "invalid_union") {
    // Report the issues of the alternative whose outer type matches.
    const fitting = issue.errors.find((issues) => issues.every((inner) => inner.path.length > 0));
    if (fitting) return fitting.flatMap((inner) => describe(inner, path));
  }
  const message = issue.message
    .replace(/^(Invalid input|Invalid option|Too small|Too big): /, "")
    .replace(/^expected int,/, "expected a whole number,")
    .replace(/^expected record,/, "expected object,")
    .replace(/^expected string, received number$/, "$&: put it in quotes")
    .replace(/received undefined$/, "but it is missing");
  return [{ path, message }];
}

/** Reads parts of a config against their schemas. */
export class Reader {
  constructor(
    readonly env: Environment,
    readonly findings: Findings,
    readonly sources = new SecretSources(env),
  ) {}

  /** The checked value, or nothing if it has a problem. */
  read<S extends z.ZodType>(schema: S, value: unknown, path: KeyPath): z.output<S> | undefined {
    return this.check(schema, this.resolve(schema, value, path), path);
  }

  /** A copy with variables and credentials filled in, and without the keys that the schema does not know. */
  resolve(schema: Schema, value: unknown, path: KeyPath): unknown {
    if (typeof value === "string") return this.#text(value, path, isSecret(schema));
    if (isRounded(value) && takesText(schema)) this.findings.problem(path, INEXACT_NUMBER);
    if (Array.isArray(value)) return value.map((item, at) => this.resolve(elementOf(schema), item, [...path, at]));
    if (!isBlock(value)) return value;
    if (typeof value.source === "string" && isSecret(schema)) return this.#reference(schema, value, path);
    const keys = keysOf(schema);
    if (!keys && "source" in value && "id" in value)
      this.#note(path, {
        cause: "only a credential takes a reference with a source: write ${NAME} here",
        isMiswritten: true,
      });
    return keys ? this.#block(keys, value, path) : value;
  }

  check<S extends z.ZodType>(schema: S, value: unknown, path: KeyPath): z.output<S> | undefined {
    const { data, error } = schema.safeParse(value, { jitless: true });
    const problems = error?.issues.flatMap((issue) => describe(issue, path)) ?? [];
    this.findings.problems.push(...problems.map((problem) => this.findings.withCause(problem)));
    return data;
  }

  /** Checks an adapter's keys. One that is unresolved stops only that account, when the adapter opens it. */
  checkResolved(schema: z.ZodType, value: unknown, path: KeyPath): void {
    const issues = schema.safeParse(value, { jitless: true }).error?.issues ?? [];
    const problems = issues.flatMap((issue) => describe(issue, path));
    for (const problem of problems) {
      const unresolved = this.findings.unresolved.get(formatPath(problem.path));
      if (!unresolved || unresolved.isMiswritten) this.findings.problems.push(problem);
    }
  }

  #block({ named, others }: Keys, block: Block, path: KeyPath): Block {
    const kept = Object.entries(block).flatMap(([key, value]): [string, unknown][] => {
      if (value === undefined) return [];
      const schema = key === "__proto__" ? undefined : (own(named, key) ?? others);
      if (schema) {
        const { problems } = this.findings;
        const earlier = problems.length;
        const resolved = this.resolve(schema, value, [...path, key]);
        if (!isLenient(schema) || !this.#warnsOf(schema, resolved, [...path, key])) return [[key, resolved]];
        // What is ignored cannot be misread.
        problems.push(...problems.splice(earlier).filter(({ message }) => message !== INEXACT_NUMBER));
        return [];
      }
      const meant = LOOKALIKES.has(key) ? undefined : nearMiss(key, Object.keys(named));
      this.findings.ignored.push({ path: [...path, key], value, meant });
      return [];
    });
    return Object.fromEntries(kept);
  }

  #warnsOf(schema: Schema, value: unknown, path: KeyPath): boolean {
    const issues = z.safeParse(schema, value, { jitless: true }).error?.issues ?? [];
    for (const problem of issues.flatMap((issue) => describe(issue, path))) {
      this.findings.warn(
        problem.path,
        `${this.findings.withCause(problem).message}, so ${formatPath(path)} is ignored`,
      );
    }
    return issues.length > 0;
  }

  #text(template: string, path: KeyPath, secret: boolean): string {
    // OpenClaw's short form.
    const short = secret ? /^\$([A-Z][A-Z0-9_]*)$/.exec(template.trim())?.[1] : undefined;
    const isShort = short !== undefined && !SHELL_VARIABLES.has(short) && own(this.env, short);
    const { text, used, missing } = substitute(isShort ? `\${${short}}` : template, this.env);
    if (missing.length === 0) {
      const isSensitive = secret || isProxyLogin(path.at(-1), text);
      const found = isShort ? undefined : findMiswritten(template, isSensitive || path[0] === "env");
      if (found && secret) return this.#doubtedCredential(text, used, path, found);
      if (found && (found.isStated || !FREE_TEXT.test(formatPath(path)))) {
        this.#note(path, { cause: found.cause, isMiswritten: true });
        const effect = DENY_LISTS.has(path.at(-2)) ? "this entry denies nothing" : "it is taken as plain text";
        this.findings.doubts.push({ path, message: `${found.cause}, so ${effect}` });
      }
      if (secret && used.some((value) => /^\$\{.+\}$/.test(value)))
        this.findings.doubts.push({ path, message: "its variable holds another reference, which is not filled in" });
      return isSensitive ? this.#credential(text, used) : text;
    }
    const cause = `the variable ${missing.join(" and ")} is not set`;
    if (secret) return this.#unavailable(path, { cause });
    this.#note(path, { cause });
    if (DENY_LISTS.has(path.at(-2))) this.findings.problem(path, `${cause}, so this entry would deny nothing`);
    else this.findings.warn(path, cause);
    return text;
  }

  /** What can have worked as written is kept. The rest would be refused by its platform, or be easy to guess. */
  #doubtedCredential(text: string, used: string[], path: KeyPath, found: Miswritten): string {
    const unset = /^\$(\w+)$/.exec(text.trim())?.[1];
    const cause = found.isPlain && unset ? `the variable ${unset} is not set` : found.cause;
    if (found.isPlain && !mayGoUnchecked(path)) return this.#unavailable(path, { cause });
    const advice = found.isPlain ? "" : ". If it is the value itself, keep it in a variable and refer to that.";
    this.findings.doubts.push({ path, message: `${cause}, so it is taken as plain text${advice}` });
    // Masking it would blank out the warning.
    return found.isPlain && cause.includes(text) ? text : this.#credential(text, used);
  }

  #reference(schema: Schema, { source, provider, id }: Block, path: KeyPath): string {
    if (typeof id !== "string") {
      if (source !== "env") return this.#unavailable(path, { cause: "the reference has no id" });
      this.findings.problem([...path, "id"], "expected the name of a variable");
      return "";
    }
    const found = this.sources.find(String(source), provider, id);
    if (!("value" in found)) return this.#unavailable(path, found);
    const { value } = found;
    if (typeof value === "string") return this.#credential(value, [value.trim()]);
    if (!keysOf(schema)) return this.#unavailable(path, { cause: `${JSON.stringify(id)} is an object, not text` });
    const parts = Object.entries(value).flatMap(([key, part]) => (/key|secret|token$/i.test(key) ? String(part) : []));
    return this.#credential(JSON.stringify(value), parts);
  }

  #note(path: KeyPath, unresolved: Unresolved): void {
    this.findings.unresolved.set(formatPath(path), unresolved);
  }

  #credential(value: string, parts: readonly string[]): string {
    for (const secret of [value, value.replace(/^Bearer\s+/i, ""), ...parts]) {
      if (secret !== "") this.findings.secrets.add(secret);
    }
    return value;
  }

  /** Empty, because an unset credential would fall back to another one. */
  #unavailable(path: KeyPath, unresolved: Unresolved): string {
    this.#note(path, unresolved);
    this.findings.warn(path, `${unresolved.cause}, so this credential is unavailable`);
    return "";
  }
}
