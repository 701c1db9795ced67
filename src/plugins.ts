import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { types } from "node:util";
import { z } from "zod";
import type { ChannelDefinition } from "../channels/contract.ts";
import type { Json } from "../machines/transcript.ts";
import type { KeyedHooks } from "./agent/hooks/chain.ts";
import type { Hooks } from "./agent/hooks/contract.ts";
import type { ConversationOwner } from "./agent/runtime.ts";
import type { Tool, ToolContext, ToolOutput, ToolSpec } from "./agent/tools/tool.ts";
import { ConfigError } from "./config/findings.ts";
import type { LoadedConfig } from "./config/load.ts";
import { resolveUserPath } from "./config/paths.ts";
import { messageOf } from "./errors.ts";
import { importUrl } from "./import-url.ts";

/** A tool of your own. */
export interface PluginTool extends ToolSpec {
  /**
   * `readOnly` calls may run side by side. After a crash, `readOnly` and `idempotent` calls are made again, while the
   * model is told that the outcome of an `unknown` one, the default, is unknown.
   */
  effect?: "readOnly" | "idempotent" | "unknown";
  /** `args` are the model's, unchecked. A string is the result's text, and a thrown error a failed result. */
  execute(args: Record<string, Json>, context: ToolContext): string | ToolOutput | Promise<string | ToolOutput>;
}

/** What a plugin's default export is, or returns when called with its `options`. */
export interface Plugin {
  /** One with the ID of a built-in channel replaces it. */
  channels?: readonly ChannelDefinition[];
  /** Offered beside the MCP servers' tools, under the same policy. */
  tools?: readonly PluginTool[];
  /** The first that claims a message answers it. */
  owners?: readonly ConversationOwner[];
  /** Asked in the order of `plugins.modules`, and those of `createGateway` last, until one refuses. */
  hooks?: Hooks;
}

export interface Extensions {
  channels: ChannelDefinition[];
  tools: Tool[];
  owners: ConversationOwner[];
  hooks: KeyedHooks[];
}

export const method = z.custom((value) => typeof value === "function", "expected a function");
const toolName = z
  .string()
  .regex(/^[\w-]{1,64}$/, "expected 1 to 64 letters, digits, _ or -")
  .refine((name) => name !== "message", "the gateway has a tool of that name")
  .refine((name) => !name.includes("__"), "names with __ belong to MCP servers");
const channelId = z
  .string()
  .regex(/^[a-z][a-z0-9_-]*$/, "expected lower-case letters, digits, _ or -")
  .refine((id) => !["webchat", "defaults", "last"].includes(id), "that name is reserved");

// A promise is truthy, so an async `claims` would take every conversation.
const claims = method.refine((value) => !types.isAsyncFunction(value), "must return a boolean, so it cannot be async");
const settings = z.instanceof(z.ZodObject, { error: "expected a z.object() of zod 4" });

const pluginShape = z
  .strictObject({
    channels: z.array(z.object({ id: channelId, settings, open: method })),
    tools: z.array(
      z.object({
        name: toolName,
        description: z.string(),
        inputSchema: z.object({ type: z.literal("object") }),
        effect: z.enum(["readOnly", "idempotent", "unknown"]).optional(),
        execute: method,
      }),
    ),
    owners: z.array(z.object({ id: z.string().min(1), claims, reply: method })),
    // A misspelt hook would let everything through.
    hooks: z
      .strictObject({
        beforeTurn: method,
        beforeTool: method,
        beforeSend: method,
        timeoutSeconds: z.number().positive().max(600),
      })
      .partial(),
  })
  .partial();

/** Plugins are often plain JavaScript, where nothing else would catch a slip before a message does. */
export function slipsIn(
  value: unknown,
  shape: z.ZodType = pluginShape,
  whole = "expected {channels, tools, owners, hooks}",
): string[] {
  const issues = shape.safeParse(value).error?.issues ?? [];
  return issues.map(({ path, message }) => `${z.core.toDotPath(path) || whole}: ${message}`);
}

async function importPlugin(specifier: string, options: object, from: string): Promise<Plugin> {
  const { resolve } = await import("import-meta-resolve");
  const module = (await importUrl(resolve(specifier, pathToFileURL(from).href))) as { default?: unknown };
  if (module.default === undefined) throw new Error("it has no default export");
  const isFactory = (value: unknown): value is (options: object) => unknown => typeof value === "function";
  const plugin = isFactory(module.default) ? await module.default(options) : module.default;
  const slips = slipsIn(plugin);
  if (slips.length > 0) throw new Error(slips.join("; "));
  return plugin as Plugin;
}

/** Imports the plugins that a config names. They are found as an `import` in the config file would find them. */
export async function loadPlugins({ config, file, stateDir, env }: LoadedConfig): Promise<Plugin[]> {
  const { enabled = true, modules = [] } = config.plugins ?? {};
  const from = join(file === undefined ? stateDir : dirname(file), "chartroom.json5");
  const plugins: Plugin[] = [];
  for (const [index, entry] of enabled ? modules.entries() : []) {
    const { module, options = {} } = typeof entry === "string" ? { module: entry } : entry;
    const specifier = /^[~/]/.test(module) ? pathToFileURL(resolveUserPath(module, env)).href : module;
    try {
      plugins.push(await importPlugin(specifier, options, from));
    } catch (error) {
      const where = [file, `plugins.modules[${index}]`].filter(Boolean).join(": ");
      throw new ConfigError([`${where}: cannot load ${module}: ${messageOf(error)}`]);
    }
  }
  return plugins;
}

function toTool(tool: PluginTool): Tool {
  const { name, description, inputSchema, effect = "unknown" } = tool;
  const execute: Tool["execute"] = async (args, context) => {
    const output = await tool.execute(args, context);
    if (typeof output === "string") return { content: [{ type: "text", text: output }], isError: false };
    if (Array.isArray(output?.content)) return output;
    throw new Error(`The tool ${name} ran, but returned neither a string nor {content, isError}.`);
  };
  return { name, description, inputSchema, effect, origin: "plugin", execute };
}

function toOwner(owner: ConversationOwner): ConversationOwner {
  const reply: ConversationOwner["reply"] = async (turn) => {
    const text = await owner.reply(turn);
    if (typeof text === "string") return text;
    throw new Error(`The owner ${owner.id} returned no string. To say nothing, return "NO_REPLY".`);
  };
  return { id: owner.id, claims: (message) => owner.claims(message), reply };
}

const repeatedIn = (names: string[]): string[] => names.filter((name, index) => names.indexOf(name) < index);

/** Joins the plugins of the config and what the program around the gateway gave, whose channels win. */
export function combine(named: readonly Plugin[], own: Plugin): Extensions {
  const slips = slipsIn(own);
  if (slips.length > 0) throw new ConfigError(slips);
  const plugins = [...named, own];
  const tools = plugins.flatMap((plugin) => plugin.tools ?? []).map(toTool);
  const owners = plugins.flatMap((plugin) => plugin.owners ?? []).map(toOwner);
  const clashes = [
    ...repeatedIn(tools.map(({ name }) => name)).map((name) => `plugins: two tools are called ${name}`),
    ...repeatedIn(owners.map(({ id }) => id)).map((id) => `plugins: two owners have the ID ${id}`),
  ];
  if (clashes.length > 0) throw new ConfigError(clashes);
  const hooks = plugins.flatMap((plugin, index) =>
    plugin.hooks ? { key: plugin === own ? "hooks" : `plugins.modules[${index}]`, hooks: plugin.hooks } : [],
  );
  return { channels: plugins.flatMap((plugin) => plugin.channels ?? []), tools, owners, hooks };
}
