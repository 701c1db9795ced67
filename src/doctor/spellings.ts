import { existsSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { formatPath } from "../config/key-path.ts";
import { messageOf } from "../errors.ts";
import type { Installation } from "../installation.ts";
import type { Finding, Outcome, Treatment } from "./finding.ts";
import { type Edit, planRepair } from "./repair/plan.ts";
import { saveTexts } from "./repair/save.ts";

const BY_HAND = "Make this edit by hand: --fix cannot make it safely, as when it crosses an $include.";

/** Names keys only, since a value may be a credential. */
function inWords({ from, to, superseded, isCopy }: Edit): { problem: string; done: string } {
  const [older, newer] = [formatPath(from), to && formatPath(to)];
  if (isCopy) return { problem: `${newer} is unset, and falls back on ${older}.`, done: `Copied ${older} to ${newer}` };
  if (newer === undefined) return { problem: `${older} has no effect any more.`, done: `Removed ${older}` };
  if (superseded)
    return { problem: `${older} has no effect beside ${newer}.`, done: `Removed ${older}, since ${newer} is set` };
  if (newer === older)
    return { problem: `${older} has a value in an older form.`, done: `Updated the value of ${older}` };
  return { problem: `${older} is an older spelling of ${newer}.`, done: `Moved ${older} to ${newer}` };
}

const note = (edit: Edit, fix: string): Finding => ({
  severity: "note",
  check: "config",
  problem: inWords(edit).problem,
  fix,
});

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
