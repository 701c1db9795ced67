const GROUPS = "runtime fs sessions memory web ui automation nodes agents media";

const TOOLS = `
  exec bash process code_execution read write edit apply_patch subagents session_status suggest_task dismiss_task
  sessions sessions_list sessions_history sessions_search sessions_send sessions_spawn sessions_yield
  conversations_list conversations_send conversations_turn memory_search memory_get web_search x_search web_fetch
  browser screen theme dashboard terminal portal canvas show_widget heartbeat_respond automations cron gateway plugins
  openclaw nodes computer agents_list get_goal create_goal update_goal progress_card ask_user skill_workshop
  image view_image image_generate music_generate video_generate tts pdf`;

const NAMES = new Set([...GROUPS.split(" ").map((group) => `group:${group}`), ...TOOLS.trim().split(/\s+/)]);

/**
 * Whether a name in a tool policy is that of a tool, or a group of tools, which OpenClaw has and Chartroom lacks. Those
 * of the cron tool and the workspace's count too: release 0.1.0 lacked them, so they may not be what refuses a file.
 */
export const isOpenClawsOwn = (name: string): boolean => NAMES.has(name.trim().toLowerCase());

// By the names of the MCP project's own file server, which others copy.
const READING = `read_file read_text_file read_media_file read_multiple_files get_file_info search_files
  list_directory list_directory_with_sizes directory_tree list_allowed_directories`.split(/\s+/);
const EDITING = ["edit_file"];
const WRITING = [...EDITING, "write_file", "create_directory", "move_file"];

const FILE_TOOLS = new Map([
  ["read", READING],
  ["write", WRITING],
  ["edit", EDITING],
  ["apply_patch", EDITING],
  ["group:fs", [...READING, ...WRITING]],
]);

/** The MCP tools that do here what one of OpenClaw's file tools does there. */
export const fileToolsFor = (name: string): readonly string[] => FILE_TOOLS.get(name.trim().toLowerCase()) ?? [];
