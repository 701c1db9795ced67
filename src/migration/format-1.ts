// Takes a cluster of format 1 out of Restate, through the admin API alone. No gateway may be serving meanwhile, old or
// new. Each step can be repeated, wherever it broke off.
export type { Admin } from "./admin.ts";
export { type Copied, copyOut } from "./copy-out.ts";
export { deleteOldState } from "./old-state.ts";
export { oldGatewaysRun, stopOldWork } from "./old-work.ts";
