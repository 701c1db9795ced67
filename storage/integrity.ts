import { statSync } from "node:fs";
import { join } from "node:path";
import { databasesIn, inspecting } from "./backup.ts";
import { isDamage } from "./database.ts";

export interface DatabaseFault {
  file: string;
  /** `refused` is a file that is foreign, newer or out of reach. */
  kind: "damaged" | "refused";
  detail: string;
}

/** Reads every database of a state directory to its end. That is safe while a gateway writes to them. */
export function databaseFaults(stateDir: string, onStart: (file: string, bytes: number) => void): DatabaseFault[] {
  return databasesIn(stateDir).flatMap(({ path, schema }): DatabaseFault[] => {
    const file = join(stateDir, path);
    onStart(file, statSync(file).size);
    try {
      const [detail] = inspecting(file, schema, (db) => db.damage());
      return detail === undefined ? [] : [{ file, kind: "damaged", detail }];
    } catch (error) {
      if (isDamage(error)) return [{ file, kind: "damaged", detail: error.detail }];
      return [{ file, kind: "refused", detail: (error as Error).message }];
    }
  });
}
