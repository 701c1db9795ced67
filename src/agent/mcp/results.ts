import { basename } from "node:path/posix";
import { isDeepStrictEqual } from "node:util";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/sdk/types.js";
import { jsonIn } from "../../../channels/json.ts";
import type { ContentPart, Json, Media } from "../../../machines/transcript.ts";
import { mediaKindOf } from "../../../channels/shared/content.ts";
import { textPart } from "../prompt/messages.ts";
import type { ToolOutput } from "../tools/tool.ts";

/** Sorts a result into what the model reads, what it never sees, and files for the person. */
export function toToolOutput({ content: blocks, structuredContent, isError = false }: CallToolResult): ToolOutput {
  const media: Media[] = [];
  const content = blocks.map((block) => toContent(block, media));
  const output: ToolOutput = { content, isError };
  if (media.length > 0) output.media = media;
  if (structuredContent) {
    output.details = structuredContent as Json;
    if (!repeats(structuredContent, blocks)) content.push(textPart(JSON.stringify(structuredContent)));
  }
  return output;
}

/** Whether the blocks say the same already. Many servers only wrap them, as in `{ result: … }` or `{ content: … }`. */
function repeats(structured: Record<string, unknown>, blocks: ContentBlock[]): boolean {
  const texts = blocks.flatMap((block) => (block.type === "text" ? [block.text] : []));
  const parsed = texts.map((said) => jsonIn(said, said));
  if (parsed.some((value) => isDeepStrictEqual(value, structured))) return true;
  const [wrapped, ...others] = Object.values(structured);
  if (others.length > 0 || blocks.length === 0) return false;
  const sayings = texts.length > 0 ? [blocks, parsed, texts, ...parsed, ...texts] : [blocks];
  return sayings.some((value) => isDeepStrictEqual(value, wrapped));
}

function toContent(block: ContentBlock, media: Media[]): ContentPart {
  const attach = (data: string, mimeType: string, fileName?: string): ContentPart => {
    media.push({ kind: mediaKindOf(mimeType), mimeType, data, ...(fileName && { fileName }) });
    return textPart(
      `[The tool made a file for the user, which you cannot read: ${fileName || "unnamed"}, ${mimeType}]`,
    );
  };
  switch (block.type) {
    case "text":
      return textPart(block.text);
    case "image":
      return { type: "image", data: block.data, mimeType: block.mimeType };
    case "audio":
      return attach(block.data, block.mimeType);
    case "resource_link":
      return textPart(`[Link: ${block.name}, ${block.uri}]${block.description ? ` ${block.description}` : ""}`);
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return textPart(`[Resource: ${resource.uri}]\n${resource.text}`);
      const name = basename(resource.uri.replace(/[?#].*/s, ""));
      return attach(resource.blob, resource.mimeType ?? "application/octet-stream", name);
    }
  }
}
