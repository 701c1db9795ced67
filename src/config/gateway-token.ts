import { randomBytes, randomUUID } from "node:crypto";
import { existsSync, linkSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "../errors.ts";
import { readTextFile } from "./text-file.ts";

function createTokenFile(file: string): void {
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flag: "wx", flush: true });
    // Unlike a rename, a link cannot replace the token of a gateway that started at the same moment.
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw new UserError(`Cannot store a gateway token in ${file}: ${messageOf(error)}`);
  } finally {
    if (existsSync(draft)) rmSync(draft);
  }
}

/** The token that the gateway makes for itself when none is configured. */
export function storedToken(stateDir: string, create: boolean): string {
  const file = join(stateDir, "gateway.token");
  if (!existsSync(file)) {
    if (!create) {
      throw new UserError(`There is no gateway token in ${file}: start the gateway, or set CHARTROOM_GATEWAY_TOKEN.`);
    }
    createTokenFile(file);
  }
  const token = readTextFile(file).trim();
  if (token === "") throw new UserError(`${file} is empty: delete it, and the gateway makes a new token.`);
  return token;
}
