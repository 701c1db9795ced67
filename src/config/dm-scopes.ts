import type { Config, DmScope } from "./schema.ts";
import { oncePer } from "./setting.ts";

/** Every DM scope that some conversation can get under this config. */
export const dmScopesInUse = oncePer((config: Config): ReadonlySet<DmScope> => {
  const overrides = (config.bindings ?? []).flatMap(({ session }) => session?.dmScope ?? []);
  return new Set([config.session?.dmScope ?? "main", ...overrides]);
});
