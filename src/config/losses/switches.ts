import { valueAt } from "../key-path.ts";
import { EMBEDDINGS, MEMORY_FLUSH } from "./agent-features.ts";
import { type Feature, words } from "./feature.ts";
import { BROWSER, SHELL, WEB } from "./tool-features.ts";

/** Of the features that OpenClaw has on by default, those that a config switches off. `raw` is as it was written. */
export function switchedOffIn(raw: unknown): Feature[] {
  const any = (keys: string, off: unknown = false): boolean =>
    words(keys).some((key) => valueAt(raw, key.split(".")) === off);
  const switches: [Feature, boolean][] = [
    [SHELL, any("tools.exec.security tools.exec.mode", "deny")],
    [WEB, any("tools.web.search.enabled") && any("tools.web.fetch.enabled")],
    [BROWSER, any("browser.enabled plugins.entries.browser.enabled plugins.enabled")],
    [MEMORY_FLUSH, any("agents.defaults.compaction.memoryFlush.enabled agents.defaults.compaction.enabled")],
    [
      EMBEDDINGS,
      any("memory.search.enabled agents.defaults.memorySearch.enabled") ||
        any("memory.search.provider plugins.slots.memory", "none"),
    ],
  ];
  return switches.filter(([, isOff]) => isOff).map(([feature]) => feature);
}
