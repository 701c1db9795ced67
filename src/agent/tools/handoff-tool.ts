import { startOf } from "../../outbound/text/chunks.ts";
import { HANDOFF_TOOL } from "../../rules/tool-policy.ts";
import type { OfferedTool } from "./tool.ts";

const LONGEST_REASON = 1000;

/** Lets the model ask for a person. The session's statechart does the rest, when it takes the result. */
export const handoffTool: OfferedTool = {
  ...HANDOFF_TOOL,
  description:
    "Hand this chat to a person, if you cannot help or are asked for one. It ends your turn, and no text beside the call is sent: the chat is told that a person will answer, and you stay out of it until they hand it back.",
  inputSchema: {
    type: "object",
    properties: { reason: { type: "string", description: "What the person needs to know. The chat does not see it." } },
    required: ["reason"],
  },
  effect: "idempotent",
  staysInChat: () => true,
  execute: ({ reason }) =>
    Promise.resolve({
      content: [{ type: "text", text: "A person has been asked to take over." }],
      isError: false,
      handoffReason: startOf((typeof reason === "string" && reason.trim()) || "It gave no reason.", LONGEST_REASON),
    }),
};
