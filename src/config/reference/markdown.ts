import type { ChannelDefinition } from "../../../channels/contract.ts";
import { traitsOf } from "../../../channels/registry.ts";
import { DESCRIPTIONS, SECTIONS } from "./descriptions.ts";
import { allKeys, isNode, type Node, partsOf, pathTo, type Section } from "./keys.ts";

const HEAD = `<!-- Made by \`npm run reference\`. Edit src/config/reference/ instead. -->

# Config reference

Every key that Chartroom reads. [Configuration](configuration.md) covers the file, variables, includes and older
spellings. In a key, \`*\` is a name that you choose and \`[]\` an entry of a list.

An **ID** is a string, or a whole number small enough to be read exactly. A **secret** is a string, usually
\`"\${NAME}"\`, or a [reference](configuration.md#secret-references) such as \`{ source: "env", id: "NAME" }\`.`;

const isBound = (limit: number | undefined): limit is number =>
  limit !== undefined && Math.abs(limit) < Number.MAX_SAFE_INTEGER;

function rangeOf({ minimum, maximum, exclusiveMinimum }: Node): string {
  if (isBound(minimum)) return isBound(maximum) ? ` ${minimum}–${maximum}` : ` ≥ ${minimum}`;
  return exclusiveMinimum === undefined ? "" : ` > ${exclusiveMinimum}`;
}

function typeOf(node: Node): string {
  const { anyOf, type, items, additionalProperties: others, properties } = node;
  const values = node.enum ?? (node.const === undefined ? undefined : [node.const]);
  const alternatives = (anyOf?.map(typeOf) ?? (Array.isArray(type) ? type : undefined))?.join(" or ");
  if (alternatives) return alternatives === "string or number" ? "ID" : alternatives;
  if (values) return values.map((value) => `\`${value}\``).join(", ");
  if (type === "array") return isNode(items) ? `list of ${typeOf(items)}` : "list";
  if (type === "object") return isNode(others) && !properties ? `map of ${typeOf(others)}` : "object";
  if (node.writeOnly) return "secret";
  return node.format === "uri" ? "URL" : `${String(type ?? "anything")}${rangeOf(node)}`;
}

export function table(heads: string[], rows: string[][]): string {
  return [heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function sectionText({ title, prefix, intro, keys }: Section, nodes: Map<string, Node>): string {
  const rows = Object.keys(keys).map((key) => {
    const path = pathTo(prefix, key);
    const node = nodes.get(path);
    const { meaning, unset = "", like } = DESCRIPTIONS.get(path) ?? { meaning: "" };
    return [`\`${key}\``, node ? typeOf(node) : "", unset, like ? `${meaning}. Keys as in \`${like}\`` : meaning];
  });
  const heads = [prefix === "" ? "Key" : `\`${prefix}.\``, "Type", "Default", "Meaning"];
  return [`## ${title}`, intro, table(heads, rows)].filter(Boolean).join("\n\n");
}

function defaultsText(channels: readonly ChannelDefinition[]): string {
  const rows = channels.map(({ id, traits }) => {
    const { textLimit, historyLimit, dmWindow, preview, replyToMode, streamsBlocks } = traitsOf(id, traits);
    const limit = `${textLimit.default}${Number.isFinite(textLimit.max) ? `, at most ${textLimit.max}` : ""}`;
    const mode = streamsBlocks ? "blocks, unless `off`" : `\`${preview}\``;
    return [`\`${id}\``, limit, String(historyLimit), String(dmWindow.default), mode, `\`${replyToMode}\``];
  });
  const keys = ["textChunkLimit", "historyLimit", "dmHistoryLimit", "streaming.mode", "replyToMode"];
  return `## Defaults by channel\n\n${table(["Channel", ...keys.map((key) => `\`${key}\``)], rows)}`;
}

export function configReference(channels: readonly ChannelDefinition[]): string {
  const nodes = allKeys(partsOf(channels));
  return `${[HEAD, ...SECTIONS.map((section) => sectionText(section, nodes)), defaultsText(channels)].join("\n\n")}\n`;
}
