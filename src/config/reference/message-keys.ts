import type { Section } from "./keys.ts";

export const MESSAGE_SECTIONS: Section[] = [
  {
    title: "Bindings",
    prefix: "bindings[]",
    intro: "[Routing](routing.md#bindings) ranks the matches.",
    keys: {
      agentId: ["The agent that answers. Required. If any agents are declared, it must be one of them or `main`"],
      match: ["Everything that is given here has to match. Required"],
      "match.channel": ["The channel's ID. Required"],
      "match.accountId": ['One account, or `"*"` for all', "only the account `default`"],
      "match.peer": ["One conversation, or all of one kind"],
      "match.peer.kind": ["Its kind. `group` and `channel` match each other"],
      "match.peer.id": ['Its case-sensitive ID on the platform, or `"*"`. A Telegram topic is `<chat>:topic:<id>`'],
      "match.guildId": ["A Discord server"],
      "match.roles": ["Discord roles, of which the sender needs one"],
      "match.teamId": ["A Slack workspace"],
      session: { meaning: "`dmScope` and `groupScope` for what it matches", like: "session" },
    },
  },
  {
    title: "Broadcast groups",
    prefix: "broadcast",
    intro:
      "Every key but `strategy` names a conversation and its threads as `<channel>:<peer>`, and holds a list of agent IDs or an object.",
    keys: {
      strategy: ["Whether the agents start together or run in the listed order", "`parallel`"],
      "*.agents": ["The agents that answer, at most 16"],
      "*.mentionGating": ["A message that names some of the agents goes only to those", "`true`"],
    },
  },
  {
    title: "Sessions",
    prefix: "session",
    keys: {
      dmScope: ["Which direct chats share a context. Under `main`, all do", "`main`"],
      groupScope: ["`main` puts rooms in the main session too", "`per-group`"],
      mainKey: ["The last part of the main session's key", "`main`"],
      identityLinks: [
        "One person's IDs, as `<channel>:<id>`, under a name that replaces them in session keys. An ID without a channel matches on every channel. Case is ignored, and the first name that lists an ID wins",
      ],
      store: ["An older `sessions.json` to import. `{agentId}` stands for each agent"],
      sendPolicy: ["Which sessions may send. A denied one still runs"],
      "sendPolicy.default": ["What holds where no rule matches", "`allow`"],
      "sendPolicy.rules": ["Any matching `deny` wins over any matching `allow`"],
      "sendPolicy.rules[].action": ["What the rule does. Required"],
      "sendPolicy.rules[].match": ["The sessions that it applies to", "all"],
      "sendPolicy.rules[].match.channel": ["The conversation's channel"],
      "sendPolicy.rules[].match.chatType": ["The conversation's kind"],
      "sendPolicy.rules[].match.keyPrefix": ["The start of the session key, with or without `agent:<id>:`"],
      "sendPolicy.rules[].match.rawKeyPrefix": ["The start of the whole session key"],
      reset: ["When a context starts afresh by itself. The transcript is kept"],
      "reset.mode": ["Never, once a day, or after a quiet spell", "`none`"],
      "reset.atHour": [
        "The hour of a `daily` reset, on the gateway's local clock. If daylight saving skips or repeats that hour, there is still one reset",
        "4",
      ],
      "reset.idleMinutes": [
        "Minutes without a message before an `idle` reset. Without it, that mode never resets. Room messages that start no turn do not count",
      ],
      resetByType: ["Overrides `reset` for a kind of conversation"],
      "resetByType.direct": { meaning: "For direct chats", like: "session.reset" },
      "resetByType.group": { meaning: "For rooms", like: "session.reset" },
      "resetByType.thread": { meaning: "For threads and topics", like: "session.reset" },
      resetByChannel: { meaning: "Overrides both, by channel ID", like: "session.reset" },
    },
  },
  {
    title: "Messages",
    prefix: "messages",
    keys: {
      responsePrefix: [
        "Opens each reply. It can hold `{model}`, `{provider}`, `{modelFull}`, `{thinkingLevel}` (or `{think}`) and `{identity.name}`. The value `auto` is the agent's name in brackets. The gateway's own notices go without a prefix that names a model",
      ],
      ackReaction: [
        'The emoji that a message gets when it is taken. `""` is none',
        "with a scope, the agent's emoji or 👀; else none",
      ],
      ackReactionScope: [
        "Which messages get it: mentions in rooms, every request in rooms (`group-all`), direct messages, or `all` of these and room events",
        "`group-mentions`",
      ],
      removeAckAfterReply: ["Takes it off again when the turn has ended", "`false`"],
      visibleReplies: [
        "With `message_tool`, only what the model sends with that tool is posted",
        "`automatic`, unless the runtime has its own default for direct chats",
      ],
      groupChat: ["Behaviour in rooms"],
      "groupChat.visibleReplies": ["Overrides `visibleReplies` in rooms"],
      "groupChat.mentionPatterns": ["Regular expressions that count as a mention", "the agent's name and emoji"],
      "groupChat.unmentionedInbound": [
        "With `room_event`, an unmentioned message in an always-on room is context that needs no answer",
        "`user_request`",
      ],
      "groupChat.historyLimit": ["Unanswered room messages kept for the next turn. `0` keeps none", "by channel"],
      inbound: ["What happens to messages before they are queued"],
      "inbound.debounceMs": ["Joins one sender's messages that come within this time into one turn", "0"],
      "inbound.byChannel": ["Overrides `debounceMs`, by channel ID"],
      "inbound.maxPerMinute": ["The most messages taken from one sender in a minute. `0` is no limit", "600"],
      queue: ["What a message does while a run is under way"],
      "queue.mode": ["It joins the run, gets a later turn, shares a later turn, or ends the run", "`steer`"],
      "queue.byChannel": ["Overrides `mode`, by channel ID. The console and `chartroom chat` are `webchat`"],
      "queue.debounceMsByChannel": [
        "The quiet time before waiting messages are taken, by channel ID. `0` turns it off",
        "500",
      ],
      "queue.cap": ["How many messages may wait from one conversation. A value below 1 is ignored", "20"],
      "queue.drop": ["Beyond the cap: keep one line of the oldest, drop the oldest, or refuse the new", "`summarize`"],
    },
  },
  {
    title: "Surfaces",
    prefix: "surfaces.*",
    keys: { silentReply: { meaning: "Silence on this channel", like: "agents.defaults.silentReply" } },
  },
  {
    title: "Access groups",
    prefix: "accessGroups.*",
    keys: {
      type: ["Required. Only `message.senders` matches anyone"],
      members: ["Sender IDs, by channel ID. A list entry that names an unknown group matches nobody"],
    },
  },
  {
    title: "Commands",
    prefix: "commands",
    keys: {
      allowFrom: [
        'Who may give commands, by channel ID or `"*"`. A channel\'s list replaces the one under `"*"`, and a channel with neither has nobody',
        "those on the chat's allowlist, and owners",
      ],
      basics: [
        "Whoever may give no other command has `/help`, `/new` and `/stop` in a session that is theirs alone",
        "`true`",
      ],
      native: ["Whether the commands are listed in a platform's own menu", "`auto`, which lists them"],
      ownerAllowFrom: ["The owners, each as `<channel>:<id>`", "the first person paired"],
    },
  },
];
