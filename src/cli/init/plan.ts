import type { ZodType } from "zod";
import { PICKED_BY_KEY } from "../../agent/models/catalog.ts";
import { own } from "../../config/setting.ts";
import { channels } from "../state.ts";

/** One value that a model or a channel needs. */
export interface Field {
  key: string;
  question: string;
  /** Makes it a secret, which `.env` holds under this name. */
  variable?: string;
  isOptional?: boolean;
  /** Typed with commas between the entries. */
  isList?: boolean;
}

export interface ChannelPlan {
  name: string;
  fields: Field[];
  /** Keys that need no question. */
  fixed?: Record<string, string>;
  /** What is left to do outside the config. */
  next?: string;
}

/** What `init` has been told. */
export interface Answers {
  /** `provider/model`. */
  model: string;
  baseUrl?: string;
  /** The variable that holds the provider's key, if it has one. */
  keyVariable?: string;
  channel?: string;
  /** The channel's keys, with a `${NAME}` for each secret. */
  settings: Record<string, string | string[]>;
  /** What to add to `.env`. */
  secrets: Record<string, string>;
  /** The variables that the config refers to, and that have no value yet. */
  missing: string[];
}

export const PROVIDERS: Record<string, string> = {
  anthropic: "Anthropic",
  openai: "OpenAI",
  google: "Google Gemini",
  openrouter: "OpenRouter",
  ollama: "Ollama, on this machine",
  custom: "Another OpenAI-compatible server",
  demo: "None yet: a demo with no AI",
};

export function usualModel(provider: string): string | undefined {
  return provider === "demo" ? "demo" : PICKED_BY_KEY.find((picked) => picked.provider === provider)?.model;
}

const secret = (key: string, variable: string, question: string): Field => ({ key, variable, question });

export const CHANNEL_PLANS: Record<string, ChannelPlan> = {
  telegram: { name: "Telegram", fields: [secret("botToken", "TELEGRAM_BOT_TOKEN", "Bot token, from @BotFather")] },
  discord: {
    name: "Discord",
    fields: [secret("token", "DISCORD_BOT_TOKEN", "Bot token, from the Developer Portal")],
    next: "Switch on the bot's Message Content intent, and invite it to a server that you are in.",
  },
  slack: {
    name: "Slack",
    fields: [
      secret("botToken", "SLACK_BOT_TOKEN", "Bot token (xoxb-…)"),
      secret("appToken", "SLACK_APP_TOKEN", "App-level token for Socket Mode (xapp-…)"),
    ],
  },
  whatsapp: { name: "WhatsApp", fields: [], next: "Link your phone: chartroom channels login whatsapp" },
  signal: {
    name: "Signal",
    fields: [{ key: "account", question: "The bot's phone number, such as +15550001111" }],
    next: "Install signal-cli, and register or link that number with it.",
  },
  imessage: { name: "iMessage", fields: [], next: "Install imsg on this Mac, and give it Full Disk Access." },
  irc: {
    name: "IRC",
    fields: [
      { key: "host", question: "Server, such as irc.libera.chat" },
      { key: "nick", question: "The bot's nick" },
      { key: "channels", question: "Rooms to join, such as #one, #two", isOptional: true, isList: true },
    ],
  },
  line: {
    name: "LINE",
    fields: [
      secret("channelAccessToken", "LINE_CHANNEL_ACCESS_TOKEN", "Channel access token"),
      secret("channelSecret", "LINE_CHANNEL_SECRET", "Channel secret"),
    ],
    next: "Give LINE a public https address that leads to /line/webhook on the gateway.",
  },
  googlechat: {
    name: "Google Chat",
    fields: [
      { key: "serviceAccountFile", question: "Absolute path of the service account's JSON key" },
      { key: "audience", question: "The Cloud project's number" },
    ],
    fixed: { audienceType: "project-number" },
    next: "Give the Chat app a public https address that leads to /googlechat on the gateway.",
  },
  qqbot: {
    name: "QQ",
    fields: [{ key: "appId", question: "App ID" }, secret("clientSecret", "QQBOT_CLIENT_SECRET", "App secret")],
    // Unlike the others, its rooms are open unless a policy is set.
    fixed: { groupPolicy: "allowlist" },
  },
};

export function valueOf({ isList }: Field, typed: string): string | string[] {
  return isList ? typed.split(",").flatMap((entry) => entry.trim() || []) : typed;
}

/** What the channel's own schema has against a value. */
export function objectionTo(channel: string, field: Field, typed: string): string | undefined {
  const schema = own<ZodType>(channels.get(channel)?.settings.shape, field.key);
  return schema?.safeParse(valueOf(field, typed)).error?.issues[0]?.message;
}
