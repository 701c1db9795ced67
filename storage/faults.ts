import { basename } from "node:path";

/** Something wrong with a file of the state directory, which waiting will not mend. */
export interface StorageFault {
  file: string;
  /** `deleted` and `replaced` are about a file that a running gateway has open. */
  kind: "damaged" | "deleted" | "replaced";
  /** What the operator can do. It names no directory, so `/readyz` may show it. */
  fix: string;
}

export const DAMAGE_FIX =
  "Stop the gateway and run chartroom restore with a backup. Without one, move the file away to start it afresh.";

export const LOCK_FIX = "Nothing is acknowledged. Restart the gateway.";

export const damaged = (file: string): StorageFault => ({ file, kind: "damaged", fix: DAMAGE_FIX });

export function rescueFix(database: string, copy: string): string {
  const name = basename(database);
  return (
    `Nothing more is acknowledged into it. What it held is saved beside it. Stop the gateway, delete ${name}-wal and ` +
    `${name}-shm, rename ${basename(copy)} to ${name}, and start again.`
  );
}

export function faultInWords({ file, kind, fix }: StorageFault): string {
  return `${file} ${kind === "damaged" ? "is damaged" : `was ${kind} under the running gateway`}. ${fix}`;
}
