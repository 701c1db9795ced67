import { z } from "zod";
import type { Environment } from "../../channels/contract.ts";
import { INEXACT_NUMBER } from "../../channels/fields.ts";
import type { Finding, Findings } from "./findings.ts";
import { type Block, formatPath, isBlock, type KeyPath } from "./key-path.ts";
import { nearMiss } from "./near-miss.ts";
import { elementOf, isLenient, isSecret, type Keys, keysOf, type Schema, takesText } from "./schema-shapes.ts";
import { own } from "./setting.ts";
import { isProxyLogin, substitute } from "./variables.ts";

/** Keys of OpenClaw's that only look like a slip for one of ours. */
const LOOKALIKES = new Set(["models", "mode", "dm", "scope"]);

/** Lists that let more through when an entry fails to match. */
const DENY_LISTS = new Set<unknown>(["deny", "ask", "denyFrom", "exclude"]);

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
  /** Why a value could not be resolved, by its key. */
  readonly #unresolved = new Map<string, string>();

  constructor(
    readonly env: Environment,
    readonly findings: Findings,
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
    if (typeof value.source === "string" && isSecret(schema)) return this.#reference(value, path);
    const keys = keysOf(schema);
    return keys ? this.#block(keys, value, path) : value;
  }

  check<S extends z.ZodType>(schema: S, value: unknown, path: KeyPath): z.output<S> | undefined {
    const { data, error } = schema.safeParse(value, { jitless: true });
    for (const problem of error?.issues.flatMap((issue) => describe(issue, path)) ?? []) {
      const cause = this.#unresolved.get(formatPath(problem.path));
      this.findings.problem(problem.path, cause ? `${problem.message} (${cause})` : problem.message);
    }
    return data;
  }

  /** Checks an adapter's keys. One that is unresolved stops only that account, when the adapter opens it. */
  checkResolved(schema: z.ZodType, value: unknown, path: KeyPath): void {
    const issues = schema.safeParse(value, { jitless: true }).error?.issues ?? [];
    const problems = issues.flatMap((issue) => describe(issue, path));
    this.findings.problems.push(...problems.filter((problem) => !this.#unresolved.has(formatPath(problem.path))));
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
      this.findings.warn(problem.path, `${problem.message}, so ${formatPath(path)} is ignored`);
    }
    return issues.length > 0;
  }

  #text(template: string, path: KeyPath, secret: boolean): string {
    const { text, used, missing } = substitute(template, this.env);
    if (missing.length === 0) return secret || isProxyLogin(path.at(-1), text) ? this.#credential(text, used) : text;
    const cause = `the variable ${missing.join(" and ")} is not set`;
    if (secret) return this.#unavailable(path, cause);
    this.#unresolved.set(formatPath(path), cause);
    if (DENY_LISTS.has(path.at(-2))) this.findings.problem(path, `${cause}, so this entry would deny nothing`);
    else this.findings.warn(path, cause);
    return text;
  }

  #reference({ source, id }: Block, path: KeyPath): string {
    if (source !== "env") return this.#unavailable(path, 'only references with source "env" can be resolved');
    if (typeof id !== "string") {
      this.findings.problem([...path, "id"], "expected the name of a variable");
      return "";
    }
    const value = own(this.env, id);
    if (value) return this.#credential(value, []);
    // What does not look like a variable's name may be the credential itself, pasted in the wrong place.
    return this.#unavailable(path, `the variable ${/^[A-Z_][A-Z0-9_]*$/.test(id) ? id : "that it names"} is not set`);
  }

  #credential(value: string, parts: readonly string[]): string {
    for (const secret of [value, value.replace(/^Bearer\s+/i, ""), ...parts]) {
      if (secret !== "") this.findings.secrets.add(secret);
    }
    return value;
  }

  /** Empty, because an unset credential would fall back to another one. */
  #unavailable(path: KeyPath, cause: string): string {
    this.#unresolved.set(formatPath(path), cause);
    this.findings.warn(path, `${cause}, so this credential is unavailable`);
    return "";
  }
}
