import { spawnSync } from "node:child_process";
import { relative } from "node:path";

/** A file's bytes as a text can hold them. In base64 they may begin at any of three offsets. */
export function spellingsOf(bytes) {
  const inBase64 = [0, 1, 2].map((skip) => Buffer.from(bytes).subarray(skip).toString("base64").slice(0, -4));
  return [Buffer.from(bytes).toString("latin1"), ...inBase64];
}

/**
 * Each `<file>: <text>` for which a file under `dir` has those bytes. Another process reads them, since closing a file
 * of an open database would drop this one's locks.
 */
export function residue(dir, texts) {
  const { stdout, status, stderr } = spawnSync("grep", ["-raoF", ...texts.flatMap((text) => ["-e", text]), dir], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  if (status !== 0 && status !== 1) throw new Error(`grep failed: ${stderr}`);
  return [...new Set(stdout.split("\n").filter(Boolean))].map((line) => relative(dir, line));
}
