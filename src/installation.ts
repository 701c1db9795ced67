import { BUILT_IN_CHANNELS } from "../channels/built-in.ts";
import { ChannelRegistry } from "../channels/registry.ts";
import { type LoadedConfig, loadConfig, type LoadOptions } from "./config/load.ts";
import { combine, type Extensions, loadPlugins, type Plugin } from "./plugins.ts";

/** A checked config, with the channels, tools and owners that come from its plugins and the program around it. */
export interface Installation extends LoadedConfig, Extensions {
  registry: ChannelRegistry;
}

/** Throws a `ConfigError`. */
export async function loadInstallation(source: Omit<LoadOptions, "channels">, own: Plugin = {}): Promise<Installation> {
  // A plugin's channel brings keys of its own, so the rest cannot be checked before it is loaded.
  const named = await loadPlugins(loadConfig({ ...source, channels: new ChannelRegistry([]), only: "plugins" }));
  const extensions = combine(named, own);
  const registry = new ChannelRegistry([...BUILT_IN_CHANNELS, ...extensions.channels]);
  const pluginTools = extensions.tools.map(({ name }) => name);
  return {
    ...loadConfig({ ...source, channels: registry, pluginTools }),
    ...extensions,
    channels: registry.all(),
    registry,
  };
}
