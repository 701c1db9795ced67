import { z } from "zod";
import type { ChannelDefinition } from "../../../channels/contract.ts";
import { platformId } from "../../../channels/fields.ts";
import type { Entry } from "../../../channels/manual.ts";
import { PLATFORMS } from "../../../channels/registry.ts";
import { layoutKeys } from "../../../channels/room-layout.ts";
import { channelDefaults, sharedSettings } from "../../../channels/shared-settings.ts";
import { isSecret } from "../schema-shapes.ts";
import { broadcastSchema, coreSchema } from "../schema.ts";

export type Node = z.core.JSONSchema.JSONSchema;

/**
 * The descriptions stay out of the zod schemas, so that the gateway never loads them. After adding a key to a schema,
 * describe it in a section and run `npm run reference`.
 */
export interface Section {
  title: string;
  /** What the path of each key starts with. In a path, `*` is any name in a map and `[]` any entry of a list. */
  prefix: string;
  intro?: string;
  keys: Record<string, Entry>;
}

/** Stands for the channel's ID in the path of a key that every channel has. */
export const ANY_CHANNEL = "channels.*";

/** The zod schemas as JSON Schema, in the parts that the loader reads one by one. */
export interface Parts {
  core: Node;
  /** What every channel and account has. */
  shared: Node;
  /** What only a channel has. */
  root: Node;
  platforms: [id: string, keys: Node][];
}

/** Credentials are marked `writeOnly`. */
function convert(schema: z.ZodType): Node {
  const converted = z.toJSONSchema(schema, {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
    override: ({ zodSchema, jsonSchema }) => {
      if (zodSchema instanceof z.ZodString && isSecret(zodSchema)) jsonSchema.writeOnly = true;
    },
  });
  // Through text, so that a schema which serves several keys becomes a node for each.
  const { $schema: _dialect, ...node } = JSON.parse(JSON.stringify(converted)) as Node;
  return node;
}

export function partsOf(channels: readonly ChannelDefinition[]): Parts {
  const blocks = z.object({ defaults: channelDefaults.optional() });
  return {
    core: convert(coreSchema.extend({ broadcast: broadcastSchema.optional(), channels: blocks.optional() })),
    shared: convert(sharedSettings),
    root: convert(z.object({ defaultAccount: platformId, accounts: z.object({}) }).partial()),
    platforms: channels.map(({ id, settings }) => {
      const layout = PLATFORMS.get(id)?.rooms;
      return [id, convert(settings.partial().extend(layout ? layoutKeys(layout) : {}))];
    }),
  };
}

export function isNode(value: unknown): value is Node {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export const pathTo = (parent: string, key: string): string => (parent === "" ? key : `${parent}.${key}`);

/** Every named key below a node. In a path, `*` is any name in a map and `[]` any entry of a list. */
export function keysBelow(node: Node, path: string): [path: string, node: Node][] {
  const { properties = {}, additionalProperties: others, items, anyOf = [] } = node;
  const named = Object.entries(properties).flatMap(([key, child]): [string, Node][] =>
    isNode(child) ? [[pathTo(path, key), child], ...keysBelow(child, pathTo(path, key))] : [],
  );
  return [
    ...named,
    ...(isNode(others) ? keysBelow(others, `${path}.*`) : []),
    ...(isNode(items) ? keysBelow(items, `${path}[]`) : []),
    ...anyOf.flatMap((alternative) => keysBelow(alternative, path)),
  ];
}

export function allKeys({ core, shared, root, platforms }: Parts): Map<string, Node> {
  return new Map([
    ...keysBelow(core, ""),
    ...[shared, root].flatMap((node) => keysBelow(node, ANY_CHANNEL)),
    ...platforms.flatMap(([id, node]) => keysBelow(node, `channels.${id}`)),
  ]);
}
