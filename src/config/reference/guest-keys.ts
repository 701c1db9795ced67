import type { Section } from "./keys.ts";

export const GUESTS: Section = {
  title: "Guests",
  prefix: "guests",
  intro: "[Guests](guests.md) says who is a guest.",
  keys: {
    messageOtherChats: [
      "A guest's turn may message other chats, as far as `tools.message.crossContext` lets",
      "`false`",
    ],
    sendFrom: [
      'The folders whose files a guest\'s turn may send. A relative one starts at the workspace, and `"."` is all of it',
      '`["public"]`',
    ],
    sendUrls: ["A guest's turn may send a file from a public URL", "`false`"],
    inboxInWorkspace: ["Keep guests' files in the workspace, where an MCP server shows them to every turn", "`false`"],
    inboxDir: [
      "Where received files are kept out of the workspace. A cluster needs it on a shared volume. A guest's call to an MCP server fails if one of the server's arguments is a folder that holds it",
      "`<state>/inbox`",
    ],
    raiseLimits: ["A guest's `/queue` may go above the configured cap and debounce", "`false`"],
    showDetails: [
      "A guest may see models' names, cost, tool calls, reasoning and why something failed. Without it, their model is not told how a tool broke either",
      "`false`",
    ],
    cron: ["A guest may set [reminders](tools.md#the-cron-tool), which then spend tokens unattended", "`false`"],
  },
};
