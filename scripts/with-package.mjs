import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Unpacks an npm package without installing it, and calls `use` with its folder and manifest. */
export async function withPackage(wanted, use) {
  const folder = mkdtempSync(join(tmpdir(), "package-"));
  try {
    const archive = execFileSync("npm", ["pack", "--silent", wanted], { cwd: folder, encoding: "utf8" }).trim();
    execFileSync("tar", ["xzf", archive, "--strip-components=1"], { cwd: folder });
    await use(folder, JSON.parse(readFileSync(join(folder, "package.json"), "utf8")));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
