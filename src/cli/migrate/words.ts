import type { Finding } from "../../doctor/finding.ts";
import type { CredentialReport } from "../../legacy/credentials/plan.ts";
import type { Move, Workspace } from "../../legacy/move.ts";
import { counted, type StoreReport } from "../../legacy/report.ts";
import { sharedInWords } from "../../legacy/shared/report.ts";

export interface Migration extends Move {
  ok: boolean;
  dryRun: boolean;
  /** `copied` has the variables that were written to `file`. */
  keys: { file: string; credentials: CredentialReport[]; copied: string[] };
  /** What would keep the gateway from answering, or an agent from its persona or memory. */
  toDo: Finding[];
  /** The command to run next. */
  next: string;
}

const sentence = (text: string): string => (/[.!?]$/.test(text) ? text : `${text}.`);

function section(heading: string, lines: readonly string[]): string {
  return lines.length === 0
    ? ""
    : [heading, ...lines.map((line) => `  - ${line.replaceAll("\n", "\n    ")}`)].join("\n");
}

function sessionsInWords({ agentId, standing, deleted, sessions }: StoreReport): string[] {
  const used = standing.kept - deleted;
  const details = [
    standing.current > 0 ? `${standing.current} imported already` : [],
    used > 0 ? `${used} to be added to what has been said here` : [],
    deleted > 0 ? `${deleted} deleted here and so left out` : [],
  ].flat();
  const more = details.length > 0 ? ` (${details.join(", ")})` : "";
  return sessions > 0
    ? [`${counted(sessions, "session")} of ${agentId}, with history, settings and last route${more}`]
    : [];
}

function workspaceInWords({ agentId, dir, files, notes }: Workspace): string {
  const parts = [...files, ...(notes > 0 ? [`${counted(notes, "note")} in memory/`] : [])];
  return `The workspace of ${agentId}, used where it is, in ${dir}: ${parts.join(", ")}`;
}

export function contentsInWords({ stores, shared, workspaces }: Move): string {
  const counts = sharedInWords(shared);
  const lines = [
    ...stores.flatMap(sessionsInWords),
    ...(counts ? [[counts, ...shared.jobLines].join("\n")] : []),
    ...workspaces.map(workspaceInWords),
  ];
  return section("What carries over:", lines) || "No session, paired sender, job or workspace is left to carry over.";
}

/** `agreed` is what --keys or --no-keys said, and unset without either. */
export function keysInWords(credentials: readonly CredentialReport[], agreed: boolean | undefined): string {
  const lines = credentials
    .filter(({ status }) => status === "new")
    .map(({ what, variable, note }) => [`${what}, as ${variable}.`, note ?? []].flat().join(" "));
  if (agreed === undefined) return section("What carries over if you agree, or with --keys:", lines);
  return section(agreed ? "Keys that carry over:" : "Keys that --no-keys leaves behind:", lines);
}

export function resultInWords({ stores, shared, keys }: Omit<Migration, "ok" | "next">): string {
  const sessions = stores.reduce((sum, { imported }) => sum + imported, 0);
  const lines = [
    sessions > 0 ? counted(sessions, "session") : [],
    sharedInWords(shared) ?? [],
    keys.copied.length > 0 ? `${counted(keys.copied.length, "key")}, to ${keys.file}` : [],
  ].flat();
  return section("Imported:", lines) || "Nothing was imported.";
}

export function endInWords(migration: Migration, flags: string): string {
  const { ok, dryRun, keys, losses, warnings, errors, toDo, next } = migration;
  const withStatus = (wanted: string): CredentialReport[] => keys.credentials.filter(({ status }) => status === wanted);
  const lost = [...withStatus("left").map(({ what, note = "" }) => ({ what, nearest: note })), ...losses];
  const keysWait = !dryRun && keys.copied.length === 0 && withStatus("new").length > 0;
  const start = ok ? "Start the gateway with" : "Mend that and run this again, or start without it";
  return [
    section(
      "What is lost:",
      lost.map(({ what, nearest }) => `${sentence(what)}\n${nearest}`),
    ),
    section("Warnings:", warnings),
    section(dryRun ? "What cannot be imported:" : "What could not be imported:", errors),
    section(
      "What is left to do:",
      toDo.map(({ problem, fix }) => `${sentence(problem)}\n${fix}`),
    ),
    keysWait ? `No key was copied. To copy them: chartroom migrate${flags} --keys` : "",
    dryRun
      ? `Nothing was changed. Stop OpenClaw, and move with: ${next}`
      : `OpenClaw's files are as they were. For a check of the whole config: chartroom doctor${flags}\n${start}: ${next}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
