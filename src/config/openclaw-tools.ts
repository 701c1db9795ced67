const GROUPS = "runtime fs sessions memory web ui automation nodes agents media";

const TOOLS = `
  exec bash process code_execution read write edit apply_patch subagents session_status suggest_task dismiss_task
  sessions sessions_list sessions_history sessions_search sessions_send sessions_spawn sessions_yield
  conversations_list conversations_send conversations_turn memory_search memory_get web_search x_search web_fetch
  browser screen theme dashboard terminal portal canvas show_widget heartbeat_respond automations cron gateway plugins
  openclaw nodes computer agents_list get_goal create_goal update_goal progress_card ask_user skill_workshop
  image view_image image_generate music_generate video_generate tts pdf`;

const NAMES = new Set([...GROUPS.split(" ").map((group) => `group:${group}`), ...TOOLS.trim().split(/\s+/)]);

/** Whether a name in a tool policy is that of a tool, or a group of tools, which OpenClaw has and Chartroom lacks. */
export const isOpenClawsOwn = (name: string): boolean => NAMES.has(name.trim().toLowerCase());
