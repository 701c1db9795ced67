import { join } from "node:path";
import { BUILT_IN_CHANNELS } from "../../../channels/built-in.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { textIn } from "../../../src/agent/prompt/messages.ts";
import { readWindow } from "../../../src/agent/prompt/window.ts";
import { findLegacyStores } from "../../../src/legacy/discovery.ts";
import { runImportStep } from "../../../src/legacy/importer.ts";
import { AgentStore } from "../../../storage/agent/store.ts";
import { configOf } from "../../support/config.ts";
import { agentDatabase } from "../../support/openclaw-database.ts";
import { directoryWith } from "../config/support.ts";

export const STORE = "agents/main/sessions/sessions.json";
export const DATABASE = "agents/main/agent/openclaw-agent.sqlite";
export const TRANSCRIPT = "agents/main/sessions/s1.jsonl";
export const MAIN = "agent:main:main";

export const registry = new ChannelRegistry(BUILT_IN_CHANNELS);

/** A config in which any model of these providers can be chosen. */
export function withProviders(...ids) {
  const provider = { baseUrl: "http://127.0.0.1:1/v1", api: "openai-completions", apiKey: "key" };
  return { models: { providers: Object.fromEntries(ids.map((id) => [id, provider])) } };
}

export function usingStore(store, use) {
  try {
    return use(store);
  } finally {
    store.db.close();
  }
}

/** An OpenClaw state directory with these files. */
export function legacyState(files, raw = {}) {
  const stateDir = directoryWith(files);
  const config = configOf(raw, registry);
  const progress = [];
  const using = (key, use, access = "read") => usingStore(new AgentStore(stateDir, key.split(":")[1], access), use);
  const state = {
    stateDir,
    config,
    progress,
    using,
    found: () => findLegacyStores(config, stateDir),
    async step(step) {
      const options = { config, registry, stateDir, env: {}, onProgress: (message) => progress.push(message) };
      return JSON.parse(JSON.stringify(await runImportStep(step, state.found().stores, options)));
    },
    session: (key = MAIN) => using(key, ({ sessions }) => sessions.get(key)),
    keys: (agentId = "main") =>
      using(`agent:${agentId}`, ({ sessions }) =>
        sessions
          .list(99)
          .map(({ key }) => key)
          .sort(),
      ),
    entries: (key = MAIN) =>
      using(key, ({ transcript }) => transcript.from(key, 0).map(({ entry }) => structuredClone(entry))),
    /** The summary and the texts that the model would be shown. */
    shown: (key = MAIN) =>
      using(key, (store) => {
        const { summary, entries } = readWindow(store, store.sessions.get(key));
        return [
          ...(summary ? [summary] : []),
          ...entries.flatMap(({ entry }) => (entry.content ? textIn(entry.content) : [])),
        ];
      }),
  };
  return state;
}

export async function imported(files, raw) {
  const state = legacyState(files, raw);
  const reports = await state.step("import");
  return { ...state, reports, report: reports[0] };
}

/** A state directory with an empty database of OpenClaw's, which `openclaw` writes to. */
export function withDatabase(raw) {
  const state = legacyState({}, raw);
  return { ...state, openclaw: agentDatabase(join(state.stateDir, DATABASE)) };
}
