import type { ChannelDefinition } from "../../../channels/contract.ts";
import { STAND_INS } from "../stand-ins.ts";
import { describeKey } from "./descriptions.ts";
import { ANY_CHANNEL, isNode, type Node, partsOf, pathTo } from "./keys.ts";

// The zod schemas see a config after includes, migrations and variables. An editor sees it before, so it allows more.

const ref = (name: string): Node => ({ $ref: `#/definitions/${name}` });

const DEFINITIONS: Record<string, Node> = {
  variable: { type: "string", pattern: "\\$\\{[A-Z_][A-Z0-9_]*\\}" },
  paths: {
    description: "A file, or several, whose content stands here.",
    anyOf: [{ type: "string" }, { type: "array", items: { type: "string" } }],
  },
  include: { type: "object", required: ["$include"], properties: { $include: ref("paths") } },
  reference: {
    type: "object",
    required: ["source", "id"],
    properties: {
      source: { type: "string", description: "Where the secret is kept.", examples: ["env", "file", "store", "exec"] },
      provider: { type: "string", examples: ["default"] },
      id: { type: "string", description: "The name of the variable or entry, or a JSON pointer into the file." },
    },
  },
};

const OLDER_QUEUE_MODES = ["queue", "steer-backlog", "steer+backlog"];
const OLDER_STREAMING = [true, false, "off", "partial", "block", "progress", "replace", "append", "status_final"];

/** Values that the loader rewrites. Older keys need no entry, since unknown keys are allowed. */
const OTHER_VALUES: [keys: RegExp | readonly string[], values: readonly (string | number | boolean)[]][] = [
  [/^channels\.[^.]+\.streaming$/, OLDER_STREAMING],
  [/^messages\.queue\.(mode|byChannel\.\*)$/, OLDER_QUEUE_MODES],
  [/^channels\.\w+\.\w+(File|Url|Path|Root|Dir)$/, [""]],
  ...STAND_INS.map(({ keys, values }): (typeof OTHER_VALUES)[number] => [keys, values]),
];

/** A binding's `match.provider` is read as `match.channel`. */
const OLDER_REQUIRED: Record<string, string> = { "bindings[].match": "provider" };

function widenObject({ properties = {}, additionalProperties: others, required, ...rest }: Node, path: string): Node {
  const named = Object.entries(properties).flatMap(([key, child]) =>
    isNode(child) ? [[key, described(child, pathTo(path, key))] as const] : [],
  );
  const instead = ["$include", OLDER_REQUIRED[path] ?? []].flat().map((key) => ({ required: [key] }));
  return {
    ...rest,
    properties: { ...Object.fromEntries(named), $include: ref("paths") },
    ...(isNode(others) && { additionalProperties: widen(others, `${path}.*`) }),
    ...(required && { anyOf: [{ required }, ...instead] }),
  };
}

function formsOf(node: Node, path: string): Node[] {
  const { anyOf, writeOnly, format: _format, propertyNames: _names, ...rest } = node;
  if (anyOf) return anyOf.flatMap((alternative) => formsOf(alternative, path));
  if (rest.type === "object") return [widenObject(rest, path)];
  if (isNode(rest.items)) return [{ ...rest, items: widen(rest.items, `${path}[]`) }];
  const isConstrained = rest.type === "string" && (rest.enum ?? rest.const ?? rest.pattern) !== undefined;
  return [rest, ...(isConstrained ? [ref("variable")] : []), ...(writeOnly ? [ref("reference")] : [])];
}

function widen(node: Node, path: string): Node {
  const others = OTHER_VALUES.filter(([keys]) => (keys instanceof RegExp ? keys.test(path) : keys.includes(path)));
  const forms = [...formsOf(node, path), ...others.map(([, values]) => ({ enum: [...values] }))];
  if (!forms.some((form) => "type" in form && form.type === "object")) forms.push(ref("include"));
  return forms.length > 1 ? { anyOf: forms } : { ...forms[0] };
}

function described(node: Node, path: string): Node {
  const { meaning = "", unset } = describeKey(path) ?? {};
  return { description: `${meaning}.${unset ? ` Default: ${unset}.` : ""}`, ...widen(node, path) };
}

export function configJsonSchema(channels: readonly ChannelDefinition[]): Node {
  const { core, shared, root, platforms } = partsOf(channels);
  const accounts = platforms.map(([id, keys]): [string, Node] => [
    id,
    { ...widen(keys, `channels.${id}`), allOf: [ref("shared")] },
  ]);
  const blocks = platforms.map(([id]): [string, Node] => {
    const properties = { accounts: { properties: { $include: ref("paths") }, additionalProperties: ref(id) } };
    return [id, { allOf: [ref(id), ref("channel")], properties }];
  });
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Chartroom configuration",
    ...widen(core, ""),
    allOf: [{ properties: { channels: { properties: Object.fromEntries(blocks) } } }],
    definitions: {
      ...DEFINITIONS,
      shared: widen(shared, ANY_CHANNEL),
      channel: widen(root, ANY_CHANNEL),
      ...Object.fromEntries(accounts),
    },
  };
}
