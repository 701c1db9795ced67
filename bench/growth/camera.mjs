// A plugin whose tool returns another picture at each call: to the model, to the person, or not at all.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { getHeapStatistics } from "node:v8";

export default ({ file, gives, heapMb }) => {
  // V8 counts the young generation on top of the limit.
  if (getHeapStatistics().heap_size_limit > 2 * heapMb * 2 ** 20) throw new Error("The heap is not limited");
  function execute() {
    // Through JSON, as from an MCP server: the string that a Buffer makes would lie outside the heap.
    const data = JSON.parse(`"${Buffer.concat([readFileSync(file), randomBytes(9)]).toString("base64")}"`);
    const [text, image] = [
      { type: "text", text: "Taken." },
      { mimeType: "image/jpeg", data },
    ];
    const content = gives === "images" ? [text, { type: "image", ...image }] : [text];
    return { content, isError: false, media: gives === "files" ? [{ kind: "image", ...image }] : [] };
  }
  const inputSchema = { type: "object", properties: {} };
  return { tools: [{ name: "camera", description: "Takes a picture.", inputSchema, effect: "readOnly", execute }] };
};
