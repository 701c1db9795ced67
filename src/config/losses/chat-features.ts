import { DOWNLOAD_LIMIT_MB } from "../../../channels/shared/download.ts";
import { blockOf, listOf } from "../key-path.ts";
import { type Feature, is, isNot, under } from "./feature.ts";

// What people see in their chats.

const inChannel = (keys: string): string => under("@channel", keys);
const isUsualTrigger = is("/new", "/reset");

export const CHAT_FEATURES: readonly Feature[] = [
  {
    when: { "session.scope": is("global") },
    missed: "chats do not all share one session",
    nearest: 'Set session.dmScope and session.groupScope to "main".',
  },
  {
    when: { "session.resetTriggers": (triggers) => !listOf(triggers).every(isUsualTrigger) },
    missed: "words of your own do not reset a session",
    nearest: "Send /new or /reset.",
  },
  {
    keys: "attachments.ttlHours media.ttlHours",
    when: { "session.maintenance": (block) => blockOf(block).mode !== "warn" },
    missed: "old sessions and files are not pruned by these limits",
    nearest: "Set retention.transcriptDays and retention.inboxDays. Transcripts are otherwise kept for ever.",
  },
  {
    keys: "messages.responseUsage messages.usageTemplate",
    missed: "replies have no footer with their tokens and cost",
    nearest: "Send /usage or /status.",
  },
  {
    when: { "messages.queue.debounceMs": isNot(null) },
    missed: "the queue waits as long as each channel does by default",
    nearest: "Set messages.queue.debounceMsByChannel.",
  },
  {
    when: { "@channel.debounceMs": isNot(0) },
    missed: "a sender's quick messages are not joined by this setting",
    nearest: "Set messages.inbound.byChannel.",
  },
  {
    keys: "messages.messagePrefix @channel.messagePrefix",
    missed: "incoming messages get no prefix",
    nearest: "The model is told each message's channel and sender. responsePrefix marks replies.",
  },
  {
    when: { "commands.useAccessGroups": is(false) },
    missed: "commands are still only for authorised senders",
    nearest: "List who may give them in commands.allowFrom.",
  },
  {
    keys: "messages.statusReactions",
    missed: "the emoji on a message does not follow the run's progress",
    nearest: 'messages.ackReaction sets one emoji, and a channel\'s streaming.mode "progress" shows the tools.',
  },
  {
    keys: "@agent.verboseDefault",
    missed: "a new session does not show its tool calls",
    nearest: "Send /verbose on in it.",
  },
  {
    when: { "commands.restart": is(true) },
    missed: "there is no /restart or /update",
    nearest: "Edits to the config apply as it is saved. Restart the gateway with its service manager.",
  },
  {
    when: { "@agent.modelSelectionScope": isNot("session") },
    missed: "/model changes only its own session",
    nearest: "Set the agent's model in the config.",
  },
  {
    keys: "@agent.groupChat.historyLimit",
    missed: "an agent has no limit of its own on a room's history",
    nearest: "Set messages.groupChat.historyLimit, or a channel's historyLimit.",
  },
  {
    keys: "broadcast.*.maxTurns",
    when: { "broadcast.*.maxRounds": isNot(1) },
    missed: "the agents of a broadcast answer once, and not each other",
    nearest: "Send another message for another round.",
  },
  {
    when: { "@agent.mediaMaxMb": isNot(DOWNLOAD_LIMIT_MB), "@channel.mediaMaxMb": isNot(DOWNLOAD_LIMIT_MB) },
    missed: `the limit on a file is always ${DOWNLOAD_LIMIT_MB} MB`,
    nearest: "A larger file is named to the model, but not downloaded.",
  },
  {
    keys: "@channel.actions.*",
    missed: "the agent cannot take these actions, such as polls, pins, edits and moderation",
    nearest: "The message tool sends text, files and buttons, and reacts. An MCP server for the platform can do more.",
  },
  {
    keys: `talk transcripts @channel.voice @channel.intents.voiceStates
      ${under("plugins.entries", "voice-call talk-voice google-meet")}`,
    missed: "the agent cannot talk or listen in calls, meetings or voice channels",
    nearest: "Voice messages are transcribed once tools.media.models names a service.",
  },
  {
    when: { "@channel.requireMention": is(false) },
    missed: "a room still needs a mention",
    nearest: "Set requireMention to false in each room's entry.",
  },
  {
    keys: inChannel("ignoreOtherMentions mentionPatterns"),
    missed: "the bot may answer room messages that this kept it out of",
    nearest: "Keep requireMention on in those rooms, and narrow the agent's groupChat.mentionPatterns.",
  },
  {
    when: { "@channel.disableAudioPreflight": is(false) },
    missed: "a name that is spoken in a voice message is no mention",
    nearest: "Set spokenMentions to true in the room's entry.",
  },
  {
    keys: "@channel.allowBots",
    missed: "a room has no setting of its own for other bots, so its account's holds",
    nearest: "Set allowBots on the channel or the account.",
  },
  {
    keys: "@channel.dangerouslyAllowNameMatching",
    missed: "people and rooms that are listed by name are not recognised",
    nearest: "List their IDs.",
  },
  {
    keys: under("accessGroups.*", "guildId channelId membership"),
    missed: "a group's members are not taken from a Discord channel",
    nearest: 'Give the group the type "message.senders", and list their IDs in members.',
  },
  {
    keys: inChannel("direct.*.systemPrompt direct.*.topics prompt"),
    missed: "this chat's own prompt and topics are not applied",
    nearest: "A room takes systemPrompt. Bind a direct chat to an agent with its own AGENTS.md.",
  },
  {
    when: { "@channel.direct.*.dmPolicy": is("open"), "@channel.direct.*.allowFrom": isNot(undefined) },
    missed: "one direct chat has no access rules of its own",
    nearest: "List the sender in the channel's allowFrom.",
  },
  {
    keys: inChannel("autoThread autoTopicLabel direct.*.autoTopicLabel"),
    missed: "the bot opens and names no threads or topics of its own",
    nearest: "It answers in those that people open, and replyToMode makes it quote what it answers.",
  },
  {
    keys: "@channel.thread.inheritParent",
    when: { "@channel.thread.historyScope": is("channel"), "@channel.includeThreadStarter": is(false) },
    missed: "a thread's session begins with the message that it hangs from, and not with its room's transcript",
    nearest: "Quote in the thread what the agent needs to know.",
  },
  {
    keys: inChannel("joinIntro presenceEvents intents.presence"),
    missed: "the bot does not speak up when it joins a room or someone comes online",
    nearest: "Mention it, or have a script call the webhook /hooks/agent.",
  },
  {
    keys: inChannel("activity status autoPresence activities"),
    missed: "the bot shows no status or activity of your choosing",
    nearest: "chartroom status shows whether it is connected.",
  },
  {
    keys: "@channel.customCommands",
    missed: "commands of your own are not in the bot's menu",
    nearest: "Typed by hand, they reach the agent as text. Say in AGENTS.md what each means.",
  },
  {
    keys: inChannel("defaultTo aliases mentionAliases"),
    missed: "a send has no default target, and names do not stand for people",
    nearest: "Give the ID in each send, and list the IDs in AGENTS.md.",
  },
  {
    keys: "@channel.pluralkit",
    missed: "PluralKit's messages count as a bot's, and not as their member's",
    nearest: "allowBots lets the agent hear them.",
  },
  {
    keys: inChannel("userToken relay"),
    when: { "@channel.postAs": is("user") },
    missed: "Slack is used only as the bot, and never as a user or through a relay",
    nearest: "Give the app's botToken and appToken, and invite it to the rooms that it should read.",
  },
  {
    keys: inChannel("richMessages unfurlLinks unfurlMedia markdown.tables"),
    when: { "@channel.linkPreview": is(false), "@channel.suppressEmbeds": is(true) },
    missed: "the look of tables and link previews cannot be chosen",
    nearest: "Replies are written in each platform's own markup. AGENTS.md can ask for lists in place of tables.",
  },
  {
    keys: "@channel.silentErrorReplies",
    when: { "@channel.errorPolicy": isNot("always"), "@channel.direct.*.errorPolicy": isNot("always") },
    missed: "a person whose turn fails is always told so, with a notification",
    nearest: "model.fallbacks makes failures rarer.",
  },
  {
    when: {
      "@channel.reactionLevel": is("off", "ack"),
      "@channel.capabilities.inlineButtons": is("off", "dm", "group"),
      "@channel.agentComponents.enabled": is(false),
      "@channel.actions.sendAttachment": is(false),
      "@channel.actions.reply": is(false),
    },
    missed: "this does not keep the agent from reacting, quoting, or sending buttons or files",
    nearest:
      'The channel\'s actions.reactions switches reactions off, and "message" in tools.deny the tool that sends.',
  },
  {
    keys: inChannel("ingest pluginHooks"),
    missed: "messages are not handed to OpenClaw's hooks",
    nearest: "A Chartroom plugin's hooks and listeners see them.",
  },
  {
    keys: "@channel.nickserv.register",
    missed: "the nick is not registered",
    nearest: "Register it once by hand. The bot then signs in with nickserv.password.",
  },
  {
    keys: inChannel(`network.dnsResultOrder webhookCertPath trustedLocalFileRoots
      region attachmentRoots remoteAttachmentRoots catchup transport.socketPath`),
    when: { "@channel.network.autoSelectFamily": isNot(true), "@channel.sendTransport": isNot("auto") },
    missed: "the adapter reaches its platform in its own way, without these settings",
    nearest: "The channel's page under docs/channels has those that it takes, and chartroom doctor --probe tries them.",
  },
];
