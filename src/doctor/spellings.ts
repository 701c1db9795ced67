import { accessSync, constants, existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { formatPath } from "../config/key-path.ts";
import { messageOf } from "../errors.ts";
import type { Installation } from "../installation.ts";
import type { Finding, Outcome, Treatment } from "./finding.ts";
import { type Edit, planRepair } from "./repair/plan.ts";

const BY_HAND = "Make this edit by hand: --fix cannot make it safely, as when it crosses an $include.";

/** Names keys only, since a value may be a credential. */
function inWords({ from, to, superseded, isCopy }: Edit): { problem: string; done: string } {
  const older = formatPath(from);
  const newer = to && formatPath(to);
  if (isCopy) return { problem: `${newer} is unset, and falls back on ${older}.`, done: `Copied ${older} to ${newer}` };
  if (newer === undefined) return { problem: `${older} has no effect any more.`, done: `Removed ${older}` };
  if (superseded)
    return { problem: `${older} has no effect beside ${newer}.`, done: `Removed ${older}, since ${newer} is set` };
  if (newer === older)
    return { problem: `${older} has a value in an older form.`, done: `Updated the value of ${older}` };
  return { problem: `${older} is an older spelling of ${newer}.`, done: `Moved ${older} to ${newer}` };
}

function note(edit: Edit, fix: string): Finding {
  return { severity: "note", check: "config", problem: inWords(edit).problem, fix };
}

const BYTE_ORDER_MARK = "\uFEFF";

/** Copies every file, and only then changes any. Returns the copies. */
function saveTexts(texts: ReadonlyMap<string, string>): string[] {
  const suffix = `.${new Date().toISOString().replaceAll(":", "-")}.bak`;
  const files = [...texts].map(([file, text]) => ({ file, text, before: readFileSync(file, "utf8") }));
  for (const { file } of files) accessSync(file, constants.W_OK);
  for (const { file, before } of files) writeFileSync(file + suffix, before, { mode: 0o600, flag: "wx", flush: true });
  // In place, which keeps the owner, the mode and links, and works on a file that is mounted into a container.
  for (const { file, text, before } of files)
    writeFileSync(file, before.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK + text : text, { flush: true });
  return files.map(({ file }) => file + suffix);
}

/** Reports the older spellings in a config, or rewrites them. */
export function treatSpellings({ file, watched, registry }: Installation, { fix }: Treatment): Outcome {
  if (file === undefined) return { findings: [], fixed: [] };
  // Loading has already decided which files may be included.
  const roots = watched.filter((name) => existsSync(name)).map((name) => dirname(realpathSync(name)));
  const { texts, edits, byHand } = planRepair(file, roots, (id) => registry.get(id) !== undefined);
  const findings = byHand.map((edit) => note(edit, BY_HAND));
  if (!fix)
    return { findings: [...edits.map((edit) => note(edit, "Run chartroom doctor --fix.")), ...findings], fixed: [] };
  try {
    const backups = saveTexts(texts).map((backup) => `Saved the config as it was in ${backup}`);
    return { findings, fixed: [...backups, ...edits.map((edit) => inWords(edit).done)] };
  } catch (error) {
    const problem = `The config could not be rewritten: ${messageOf(error)}`;
    const advice = "Run this as a user who may write the file and its directory. The older spellings work meanwhile.";
    return { findings: [{ severity: "error", check: "storage", problem, fix: advice }], fixed: [] };
  }
}
