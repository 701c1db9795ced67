const TOKEN = "[*_`]{0,3}(?<![\\p{L}\\d])HEARTBEAT_OK(?![\\p{L}\\d])[*_`]{0,3}";
const AT_START = new RegExp(`^${TOKEN}[.!,:;]*\\s*(?:[-–—]\\s+)?`, "u");
const AT_END = new RegExp(`${TOKEN}[.!]{0,3}$`, "u");

/** Beside the token, a heartbeat's answer of up to this length is only a remark on it. */
const LONGEST_REMARK = 300;

/** A reply without the `HEARTBEAT_OK` at its start or end. Empty if it was an all-clear. */
export function withoutAllClear(text: string, isHeartbeat: boolean): string {
  const rest = text.replace(AT_START, "").replace(AT_END, "");
  return isHeartbeat && rest !== text && rest.trim().length <= LONGEST_REMARK ? "" : rest.trim();
}
