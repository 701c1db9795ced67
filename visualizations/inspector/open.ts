import { PAGE_PATH, toParams } from "./protocol.ts";

/** Opens the page that asks before it loads Stately's. As a tab of this one, it inherits the login. */
export function openInspector(sessionKey?: string): void {
  open(`${PAGE_PATH}#${toParams({ sessionKey, reveal: false }).toString()}`);
}
