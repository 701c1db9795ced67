import { hash } from "node:crypto";
import { ownerOfScope } from "../../decisions/scope-keys.ts";
import type { Scope } from "../../decisions/scope.ts";

export interface Subject {
  kind: string;
  /** Stored as a digest, since it names a person. */
  about: unknown;
  until: number;
}

const ownerOf = (scope: Scope): string => ownerOfScope(scope.key) ?? "";

/** How many notices of a kind are in force. */
export const countTold = (scope: Scope, kind: string): number =>
  scope.stored.told.count(ownerOf(scope), `${kind}/`, scope.now);

/** Whether a notice has yet to be given. If so, it counts as given from now on. */
export function isFirstTold(scope: Scope, { kind, about, until }: Subject): boolean {
  const sessionKey = ownerOf(scope);
  const subject = `${kind}/${hash("sha256", JSON.stringify([about, until]), "base64url").slice(0, 22)}`;
  const isRecorded = scope.records.some((record) => record.type === "told" && record.row.subject === subject);
  if (isRecorded || scope.stored.told.count(sessionKey, subject, scope.now) > 0) return false;
  scope.records.push({ type: "told", row: { sessionKey, subject, until }, at: scope.now });
  return true;
}
