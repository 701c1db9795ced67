import type { OpenWay, Strangers } from "./reach.ts";
import type { ReachedTool } from "./tools.ts";

const MOST_PLACES = 4;

const SESSIONS: Record<OpenWay["session"], string> = {
  own: "each in a session of their own",
  room: "in a session that the room shares",
  main: "in its main session, which other chats share",
};

const HOLDERS = { sender: "each sender", agent: "each agent", total: "all together" };

const listed = (items: readonly string[]): string => items.join(", ") || "none";

function toolInWords({ kind, name, isPartial, needsApproval, readsUnasked, openedBy }: ReachedTool): string {
  const what = {
    builtIn: openedBy ? `${name} (opened by ${openedBy})` : name,
    plugin: `${name} (plugin)`,
    mcpServer: `${isPartial ? "part" : "all"} of the MCP server ${name}`,
  };
  return what[kind] + (needsApproval ? " with approval" : "") + (readsUnasked ? " (reading needs none)" : "");
}

function sendingInWords({ messagesOtherChats, sendsFiles }: OpenWay): string {
  if (!sendsFiles) return "replies only";
  const folders = sendsFiles.folders.map((folder) => (folder === "." ? "the whole workspace" : folder));
  const sources = ["that chat", ...folders, ...(sendsFiles.urls ? ["any public URL"] : [])];
  return `${messagesOtherChats ? "to other chats too" : "to their own chat only"}, with files from ${listed(sources)}`;
}

function wayInWords(way: OpenWay): string[] {
  const { where, agent, isGuest, session, tools, commands } = way;
  const more = where.length - MOST_PLACES;
  const places = listed(where.slice(0, MOST_PLACES)) + (more > 0 ? ` and ${more} more` : "");
  return [
    `${isGuest ? "Strangers" : "Members, who are not guests,"} reach the agent ${agent} by ${places}, ${SESSIONS[session]}.`,
    `  Tools:    ${listed(tools.map(toolInWords))}`,
    `  Commands: ${listed(commands.map((name) => `/${name}`))}`,
    `  Sends:    ${sendingInWords(way)}`,
  ];
}

function spendingInWords(budgets: Strangers["budgets"]): string {
  if (budgets.length === 0) return "They can spend without limit.";
  const limits = budgets.map(({ holder, unit, per, limit }) => {
    const amount = unit === "cost" ? `$${limit}` : `${limit.toLocaleString("en")} tokens`;
    return `${amount} a ${per} for ${HOLDERS[holder]}`;
  });
  return `They can spend ${listed(limits)}.`;
}

export function strangersInWords({ ways, budgets }: Strangers): string {
  if (ways.length === 0) return "No stranger can reach an agent or spend anything.";
  return [...ways.flatMap(wayInWords), spendingInWords(budgets)].join("\n");
}
