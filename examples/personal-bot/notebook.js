import { appendFile, readFile } from "node:fs/promises";

/**
 * Gives the model a notebook that outlasts its conversations.
 * @param {{ file: string }} options
 * @returns {import("chartroom").Plugin}
 */
export default ({ file }) => ({
  tools: [
    {
      name: "write_note",
      description: "Adds a line to the notebook.",
      inputSchema: { type: "object", properties: { note: { type: "string" } }, required: ["note"] },
      // With no `effect`, a call that a crash interrupts is not made again.
      async execute({ note }) {
        if (typeof note !== "string") throw new Error("note must be a string");
        await appendFile(file, `${note}\n`);
        return "Noted.";
      },
    },
    {
      name: "read_notes",
      description: "Reads the whole notebook.",
      inputSchema: { type: "object", properties: {} },
      effect: "readOnly",
      execute: async () => (await readFile(file, { encoding: "utf8", flag: "a+" })) || "The notebook is empty.",
    },
  ],
});
