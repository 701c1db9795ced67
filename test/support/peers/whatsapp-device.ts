import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { BufferJSON, initAuthCreds } from "baileys";

/** Leaves a folder as a login would. */
export function linkDevice(authDir, me) {
  const creds = { ...initAuthCreds(), me: { ...me, name: "Bot" }, account: {} };
  writeFileSync(join(authDir, "creds.json"), JSON.stringify(creds, BufferJSON.replacer));
}
