import { DROP_POLICIES, QUEUE_MODES } from "../../machines/settings.ts";

export const AGENTS = ["main", "second"];
export const GUEST = "99";

export const direct = (channel, accountId, id) => ({ channel, accountId, peer: { kind: "direct", id }, senders: [id] });
export const room = (id, more) => ({
  channel: "telegram",
  accountId: "default",
  peer: { kind: "group", id },
  senders: ["1", "2", GUEST],
  ...more,
});

/** `isReviewed` counts only where there is staff. */
export const CHATS = [
  direct("telegram", "default", "1"),
  { ...direct("telegram", "alt", "1"), isReviewed: true },
  direct("plain", "default", "1"),
  direct("plain", "default", "2"),
  room("gated", { isReviewed: true }),
  room("gated", { threadId: "7", isReviewed: true }),
  room("ambient"),
  room("team", { agents: AGENTS }),
].map((chat, index) => ({ agents: ["main"], ...chat, index }));

/** People who write once, as after an outage. There are more of them than a session's snapshot takes. */
export const CROWD = Array.from({ length: 40 }, (_, index) => ({
  ...direct("plain", "default", `crowd${index}`),
  agents: ["main"],
  index: CHATS.length + index,
}));

export const APPROVER = { ...direct("plain", "default", "approver"), agents: ["main"], index: -1 };

export const HEARTBEAT_CHAT = CHATS[3];

/** What stays the same through one simulation, so that the checks can rely on it. */
export function chooseRules({ pick }) {
  return {
    dmScope: pick(["main", "main", "per-account-channel-peer"]),
    roomReplies: pick(["automatic", "message_tool"]),
    strategy: pick(["parallel", "sequential"]),
    onUncertain: pick(["resend", "resend", "skip"]),
  };
}

export function chooseConfig({ pick }, rules) {
  const account = () => ({
    dmPolicy: "open",
    allowFrom: ["*"],
    groupPolicy: "open",
    textChunkLimit: 120,
    streaming: pick([{ mode: "off" }, { mode: "partial" }, { mode: "progress" }, { block: { enabled: true } }]),
    // A new value reconnects the account.
    endpoint: pick(["a", "a", "b"]),
  });
  const guestTools = { toolsBySender: { [`id:${GUEST}`]: { deny: ["write"] } } };
  const reviewed = rules.hasStaff && { reviewReplies: true };
  return {
    // The model here has no arguments for the cron tool.
    tools: { deny: ["cron"], ...(rules.hasStaff && { ask: ["pay"], alsoAllow: ["handoff"] }) },
    ...(rules.hasStaff && {
      approvals: { approvers: [`plain:${APPROVER.peer.id}`], timeoutSeconds: pick([4, 15, 120]) },
      takeover: { lapseSeconds: pick([10, 60]) },
    }),
    agents: {
      defaults: {
        maxConcurrent: pick([1, 3, 8]),
        timeoutSeconds: pick([20, 60, 300]),
        outageWaitSeconds: pick([0, 120, 900]),
        maxSteps: 6,
        blockStreamingChunk: { minChars: 20, maxChars: 60 },
        blockStreamingCoalesce: { minChars: 20, idleMs: 100 },
        compaction: { keepRecentTokens: 200 },
        ...(rules.hasHeartbeats && {
          heartbeat: { every: "15s", target: HEARTBEAT_CHAT.channel, to: HEARTBEAT_CHAT.peer.id },
        }),
      },
      entries: Object.fromEntries(AGENTS.map((id) => [id, {}])),
    },
    session: { dmScope: rules.dmScope },
    delivery: { onUncertain: rules.onUncertain },
    broadcast: { strategy: rules.strategy, "telegram:team": AGENTS },
    messages: {
      inbound: { debounceMs: pick([0, 0, 800]) },
      queue: { mode: pick(QUEUE_MODES), cap: pick([2, 20]), drop: pick(DROP_POLICIES) },
      groupChat: { visibleReplies: rules.roomReplies, unmentionedInbound: "room_event" },
    },
    channels: {
      plain: account(),
      telegram: {
        ...account(),
        accounts: { default: {}, alt: { ...reviewed } },
        groups: { "*": guestTools, ambient: { requireMention: false }, ...(reviewed && { gated: reviewed }) },
      },
    },
  };
}

/** The text of an ordinary message is its own ID, such as `m17`, so that it can be followed into any prompt. */
export function chooseMessage({ pick, random, now }, serial, chat) {
  const { channel, accountId, peer, threadId, senders } = chat;
  const id = `m${serial}`;
  const command = random() < 0.06 ? pick(["/stop", "/stop", "/new", "/compact", "/status"]) : undefined;
  const mentions = { bot: random() < 0.6 };
  return {
    id,
    channel,
    accountId,
    peer,
    threadId,
    sender: { id: pick(senders) },
    mentions,
    sentAt: now(),
    Body: command ?? id,
  };
}
