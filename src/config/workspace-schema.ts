import { z } from "zod";
import { lenient } from "../../channels/fields.ts";

/** What of its workspace an agent is given with each request. */
export const promptFileKeys = {
  bootstrapMaxChars: lenient(z.int().min(1)),
  bootstrapTotalMaxChars: lenient(z.int().min(1)),
  contextInjection: lenient(z.enum(["always", "continuation-skip", "never"])),
};

/** One of the workspace's tools that a key outside tool policy withholds from an agent. */
export interface WithheldTool {
  agentId: string;
  tool: string;
  key: string;
}
