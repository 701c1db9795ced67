import { join } from "node:path";
import { replaceFile } from "../../../storage/sync.ts";
import { type LoadedConfig, writtenConfig } from "../../config/load.ts";
import { keyLine, KEYS_FILE, keysFileText, parseKeys } from "../../config/secrets/imported.ts";
import { messageOf, UserError } from "../../errors.ts";
import { type CredentialReport, Plan } from "./plan.ts";
import { databaseBytes, readStores } from "./stores.ts";

const HEAD = "# Keys that were copied from OpenClaw. A value in double quotes is a JSON string.\n";

/** OpenClaw's stored keys and secrets. No member shows a value. */
export interface FoundCredentials {
  credentials: CredentialReport[];
  /** One line for each file that could not be read. */
  problems: string[];
  /** Where they are copied to. */
  file: string;
  /** Copies those that are `new`, and returns their variables. The config has to be loaded again to have them. */
  copy(): string[];
}

function addVariables(stateDir: string, values: ReadonlyMap<string, string>): string[] {
  const file = join(stateDir, KEYS_FILE);
  const text = keysFileText(stateDir) ?? HEAD;
  const saved = parseKeys(text);
  const added = [...values].filter(([name]) => !saved[name]);
  if (added.length === 0) return [];
  try {
    replaceFile(file, text.replace(/[^\n]$/, "$&\n") + added.map(([name, value]) => keyLine(name, value)).join(""));
  } catch (error) {
    throw new UserError(`Cannot write the keys to ${file}: ${messageOf(error)}`, { cause: error });
  }
  return added.map(([name]) => name);
}

export const storedBytes = (loaded: LoadedConfig): number => databaseBytes(loaded, writtenConfig(loaded));

/** Changes nothing. OpenClaw's databases are copied to `dir` while they are read. */
export async function findCredentials(loaded: LoadedConfig, dir: string): Promise<FoundCredentials> {
  const written = writtenConfig(loaded);
  const stored = await readStores(loaded, written, dir);
  const { reports, values } = new Plan(loaded, written, stored);
  return {
    credentials: reports,
    problems: stored.problems,
    file: join(loaded.stateDir, KEYS_FILE),
    copy: () => addVariables(loaded.stateDir, values),
  };
}
