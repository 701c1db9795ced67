import {
  type APIEmbed,
  type APIMessage,
  type APIMessageComponent,
  type APIMessageSnapshotFields,
  type APIUnfurledMediaItem,
  ComponentType,
  EmbedType,
} from "discord-api-types/v10";
import { note } from "../shared/content.ts";

export type Shown = APIMessageSnapshotFields & Pick<APIMessage, "poll" | "activity" | "shared_client_theme">;

/** A forward has nothing of its own, and shows a copy of another message. */
export const shownIn = (message: APIMessage): Shown => message.message_snapshots?.[0]?.message ?? message;

/** The components in reading order, without those that only hold others. */
export function leavesOf(components: readonly APIMessageComponent[] = []): APIMessageComponent[] {
  return components.flatMap((component) => {
    if (component.type === ComponentType.Section) return [...component.components, component.accessory];
    return "components" in component ? leavesOf(component.components) : [component];
  });
}

/** The pictures and files that a component shows. Those with an `attachment_id` were uploaded to Discord. */
export function mediaIn(component: APIMessageComponent): APIUnfurledMediaItem[] {
  if (component.type === ComponentType.MediaGallery) return component.items.map(({ media }) => media);
  if (component.type === ComponentType.Thumbnail) return [component.media];
  return component.type === ComponentType.File ? [component.file] : [];
}

/** The text in which a tag counts as a mention. */
export function writtenIn({ content, components }: Shown): string {
  const texts = leavesOf(components).flatMap((leaf) => (leaf.type === ComponentType.TextDisplay ? leaf.content : []));
  return [content, ...texts].join("\n");
}

/** All that a reader sees of a message, apart from its files and the previews of its links. Tags are left as they are. */
export function wordsOf(message: Shown): string {
  const { content, embeds, sticker_items: stickers = [], poll, activity } = message;
  const choices = poll?.answers.map(({ poll_media: { emoji, text } }) => [emoji?.name, text].join(" ").trim()) ?? [];
  return [
    content,
    ...leavesOf(message.components).flatMap(componentWords),
    ...embeds.filter((embed) => !isPreview(embed, content)).flatMap(embedWords),
    ...stickers.map(({ name }) => note("Sticker", name)),
    poll && note("Poll", poll.question.text, ...choices),
    activity && note("Invitation to an activity"),
    message.shared_client_theme && note("Colour theme"),
  ]
    .filter(Boolean)
    .join("\n");
}

/** What a bot embeds is always rich, and so are the previews of a few sites. */
function isPreview({ type = EmbedType.Rich, url }: APIEmbed, content: string): boolean {
  return type !== EmbedType.Rich || (url !== undefined && content.includes(url));
}

function componentWords(component: APIMessageComponent): string[] {
  if (component.type === ComponentType.TextDisplay) return [component.content];
  if (component.type === ComponentType.StringSelect)
    return [note("Menu", ...component.options.map(({ label }) => label))];
  if ("label" in component) return [note("Button", component.label, "url" in component ? component.url : undefined)];
  return mediaIn(component).flatMap((media) => (media.attachment_id ? [] : note("Media", media.url)));
}

function embedWords({ author, title, description, fields = [], image, footer }: APIEmbed): (string | undefined)[] {
  const pairs = fields.map(({ name, value }) => `${name}: ${value}`);
  return [author?.name, title, description, ...pairs, image && note("Media", image.url), footer?.text];
}
