import { type Feature, under } from "./feature.ts";

/** A feature that the model used as tools. */
export interface ToolFeature extends Feature {
  /** Their names, between spaces. */
  tools: string;
  /** The groups that hold them, unless Chartroom has a group of that name which does the same work. */
  groups?: string;
  /** The name of an MCP server that takes its place. */
  server?: string;
  /** Set for those that a user would miss from a profile: the narrowest profile that has it, and its name in a list. */
  profile?: { from: "coding" | "full"; called: string };
}

const plugins = (ids: string): string => under("plugins.entries", ids);

export const SHELL: ToolFeature = {
  tools: "exec bash process code_execution",
  groups: "group:runtime",
  server: "shell",
  profile: { from: "coding", called: "a shell" },
  keys: "tools.exec tools.bash tools.elevated tools.github @agent.elevatedDefault @agent.cwd commands.bash",
  missed: "the agent has no shell, so it cannot run commands or scripts",
  nearest: "Add an MCP server that runs commands as mcp.servers.shell, and list its tools in tools.ask.",
};

export const WEB: ToolFeature = {
  tools: "web_search web_fetch x_search",
  groups: "group:web group:openclaw",
  server: "web",
  profile: { from: "coding", called: "web search" },
  keys: `tools.web tools.web.search tools.web.fetch tools.web.x_search tools.links
    ${plugins("*.config.webSearch *.config.webFetch *.config.xSearch")}
    ${plugins("brave duckduckgo exa firecrawl parallel perplexity searxng tavily web-readability")}`,
  missed: "the agent cannot search the web or read a link",
  nearest: "Add an MCP server for searching or fetching as mcp.servers.web.",
};

export const BROWSER: ToolFeature = {
  tools: "browser",
  groups: "group:ui group:openclaw",
  server: "browser",
  profile: { from: "full", called: "a browser" },
  keys: `browser ${plugins("browser")}`,
  missed: "the agent has no browser to open, click or photograph pages with",
  nearest: "Add an MCP server that drives a browser, such as Playwright's, as mcp.servers.browser.",
};

export const SUBAGENTS: ToolFeature = {
  tools: "sessions_spawn sessions_yield subagents agents_list agents_wait suggest_task dismiss_task",
  groups: "group:sessions group:openclaw",
  profile: { from: "coding", called: "subagents" },
  keys: "@agent.subagents tools.swarm tools.sessions_spawn session.threadBindings @channel.threadBindings",
  missed: "the agent cannot start subagents, or bind one to a thread",
  nearest: "A job of the cron tool runs in the background, and bindings give a chat an agent of its own.",
};

export const SKILLS: ToolFeature = {
  tools: "skill_workshop",
  keys: `${under("skills", "entries.* allowBundled load.extraDirs workshop.autonomous")} @agent.skills @channel.skills
    @channel.direct.*.skills @channel.direct.*.topics.*.skills`,
  missed: "skills are not loaded, so the agent does not know what they teach and their commands are plain text",
  nearest: "Put a skill's instructions in AGENTS.md, and replace its programs with an MCP server.",
};

export const DESCRIBING: ToolFeature = {
  tools: "view_image image pdf",
  groups: "group:media group:openclaw",
  keys: "@agent.imageModel @agent.pdfModel tools.media.image tools.media.video",
  missed: "no second model describes pictures, PDFs or video",
  nearest: "Pictures and PDFs that people send go to the agent's own model, so choose one that sees images.",
};

export const TOOL_FEATURES: readonly ToolFeature[] = [
  SHELL,
  WEB,
  BROWSER,
  SUBAGENTS,
  SKILLS,
  {
    tools: `sessions_list sessions sessions_history sessions_search sessions_send session_status conversations_list
      conversations_send conversations_turn`,
    groups: "group:sessions group:openclaw",
    profile: { from: "coding", called: "other sessions" },
    keys: "tools.agentToAgent",
    when: { "tools.sessions.visibility": (value) => value !== "self" },
    missed: "the agent cannot look into sessions or talk to another agent",
    nearest: "The message tool writes to another chat, /status describes a session, and the console shows them all.",
  },
  {
    tools: "image_generate music_generate video_generate",
    groups: "group:media group:openclaw",
    profile: { from: "coding", called: "making pictures" },
    keys: `${under("@agent", "mediaModels imageGenerationModel videoGenerationModel musicGenerationModel")}
      ${plugins("comfy fal runway")}`,
    missed: "the agent cannot make pictures, music or video",
    nearest: "Add an MCP server that does under mcp.servers. The message tool can send its files.",
  },
  {
    tools: "tts",
    groups: "group:media group:openclaw",
    keys: `tts messages.tts @channel.tts @agent.voiceModel ${plugins("azure-speech elevenlabs microsoft tts-local-cli")}`,
    missed: "replies are never spoken: they come as text",
    nearest: "An MCP server for speech can make a recording, which the message tool sends as a file.",
  },
  DESCRIBING,
  {
    tools: "nodes computer canvas screen show_widget dashboard portal terminal theme",
    groups: "group:nodes group:ui group:openclaw",
    keys: `nodeHost desktop canvasHost cloudWorkers mcp.apps ${under("gateway", "nodes push portals terminal")}
      ${plugins("canvas cua-computer device-pair file-transfer geolocation linux-node")}`,
    missed: "OpenClaw's apps and devices cannot connect, and there is no canvas, terminal or remote desktop",
    nearest: "The console and WebChat work in any browser, and an MCP server on a device can give the agent its tools.",
  },
  {
    tools: "ask_user get_goal create_goal update_goal progress_card",
    groups: "group:agents group:openclaw",
    keys: "tools.updatePlan",
    missed: "the agent has no tools for goals, plans and questions",
    nearest: "It can ask with the message tool's buttons, and keep a plan in a file of its workspace.",
  },
  {
    tools: "gateway plugins openclaw",
    keys: under("commands", "config mcp plugins debug"),
    missed: "the gateway's config and plugins cannot be changed from a chat",
    nearest: "Edit the config file, which is reloaded as it is saved.",
  },
  {
    tools: "apply_patch",
    missed: "there is no tool apply_patch",
    nearest: "Allow edit and write, which change files in the workspace.",
  },
  {
    tools: "heartbeat_respond",
    missed: "there is no tool heartbeat_respond",
    nearest: "A heartbeat's answer is sent as it is, unless it is NO_REPLY.",
  },
];
