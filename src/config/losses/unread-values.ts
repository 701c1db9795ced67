import type { ChannelTraits } from "../../../channels/traits.ts";
import { blockOf, type KeyPath } from "../key-path.ts";
import type { SettingsBlock, Survey } from "../matchable/survey.ts";
import { isForAudio } from "../media-schema.ts";
import { roomEntries } from "../room-entries.ts";
import { type Config, MODEL_APIS } from "../schema.ts";
import { type Feature, words } from "./feature.ts";
import { DESCRIBING } from "./tool-features.ts";

// Keys that the schemas accept, in a place or with a value that nothing acts on.

interface Unread {
  path: KeyPath;
  feature: Feature;
}

const NOT_ON_THIS_CHANNEL: Feature = {
  missed: "this channel's adapter cannot do that",
  nearest: "Remove the key. The table in docs/channels/README.md says what each channel can do.",
};

function inChannel({ channel, path, settings }: SettingsBlock, traits: ChannelTraits): KeyPath[] {
  const { ackReaction, sendReadReceipts, commands } = settings;
  const rooms = traits.threads === "topic" ? [] : roomEntries(channel, settings, path);
  return [
    ...(ackReaction && !traits.reacts ? [[...path, "ackReaction"]] : []),
    ...(sendReadReceipts === true && !traits.readReceipts ? [[...path, "sendReadReceipts"]] : []),
    ...(commands?.native === true && !traits.commandMenu ? [[...path, "commands", "native"]] : []),
    ...rooms.filter((room) => blockOf(room.settings).topics !== undefined).map((room) => [...room.path, "topics"]),
  ];
}

function otherApis({ models }: Config): Unread[] {
  return Object.entries(models?.providers ?? {})
    .filter(([, { api }]) => api !== undefined && !MODEL_APIS.some((known) => known === api))
    .map(([id, { api }]) => ({
      path: ["models", "providers", id, "api"],
      feature: {
        missed: `"${api}" is not supported, so this provider cannot be used`,
        nearest: `Reach its models through a provider or a proxy that has one of ${MODEL_APIS.join(", ")}.`,
      },
    }));
}

const THINKING_FORMATS = words("openai openrouter deepseek zai together qwen qwen-chat-template adaptive budget level");

const OTHER_THINKING: Feature = {
  missed: "this way of asking for thought is not known, so the API's usual one is used",
  nearest: "The reference lists the values of compat.thinkingFormat.",
};

function otherThinking({ models }: Config): Unread[] {
  return Object.entries(models?.providers ?? {}).flatMap(([id, provider]) =>
    (provider.models ?? []).flatMap(({ compat: { thinkingFormat } = {} }, index) =>
      thinkingFormat === undefined || THINKING_FORMATS.includes(thinkingFormat)
        ? []
        : { path: ["models", "providers", id, "models", index, "compat", "thinkingFormat"], feature: OTHER_THINKING },
    ),
  );
}

export function unreadValues(survey: Survey): Unread[] {
  const { config, channels } = survey;
  // A plugin's adapter may read any of the shared keys itself.
  const builtIn = survey.blocks().filter(({ channel }) => survey.naming(channel));
  return [
    ...otherApis(config),
    ...otherThinking(config),
    ...(config.tools?.media?.models ?? []).flatMap((entry, index) =>
      isForAudio(entry) ? [] : { path: ["tools", "media", "models", index], feature: DESCRIBING },
    ),
    ...builtIn
      .flatMap((block) => inChannel(block, channels.traits(block.channel)))
      .map((path) => ({ path, feature: NOT_ON_THIS_CHANNEL })),
  ];
}
