import { getContentType, normalizeMessageContent, type proto, toNumber } from "baileys";
import { note } from "../shared/content.ts";

type Content = proto.IMessage;
type Words = string | null | undefined;

/** What a message holds, without its wrappers. Baileys knows only some of them. */
export function contentOf(message: Content | null | undefined): Content | undefined {
  const content = normalizeMessageContent(message);
  const wrapper =
    content?.lottieStickerMessage ??
    content?.groupMentionedMessage ??
    content?.pollCreationMessageV4 ??
    content?.botInvokeMessage ??
    content?.botForwardedMessage;
  return normalizeMessageContent(wrapper?.message) ?? content;
}

export function contextOf(content: Content | undefined): proto.IContextInfo {
  const type = getContentType(content);
  const part = type && content?.[type];
  return (typeof part === "object" && part && "contextInfo" in part && part.contextInfo) || {};
}

export function typedIn(content: Content): string {
  const captioned =
    content.imageMessage ??
    content.videoMessage ??
    content.documentMessage ??
    content.liveLocationMessage ??
    content.groupInviteMessage;
  return content.conversation || content.extendedTextMessage?.text || captioned?.caption || "";
}

const noted = (label: string, ...details: Words[]): string => note(label, ...details.map((words) => words ?? ""));

function placeOf({ name, address, degreesLatitude, degreesLongitude }: proto.Message.ILocationMessage): Words[] {
  return [
    name,
    address,
    degreesLatitude || degreesLongitude ? `${degreesLatitude ?? 0}, ${degreesLongitude ?? 0}` : "",
  ];
}

function contactOf({ displayName, vcard }: proto.Message.IContactMessage): string {
  return noted("Contact", displayName, /^(?:\w+\.)?TEL.*:(.+)/m.exec(vcard ?? "")?.[1]);
}

function eventOf({ name, description, startTime, location, isCanceled }: proto.Message.IEventMessage): string {
  const start = toNumber(startTime) ? new Date(toNumber(startTime) * 1000).toJSON() : undefined;
  return noted(isCanceled ? "Cancelled event" : "Event", name, start, ...placeOf(location ?? {}), description);
}

/** What only a business account can send, though anybody can forward it. */
function businessWords(content: Content): Words {
  const template = content.templateMessage?.hydratedTemplate ?? content.templateMessage?.hydratedFourRowTemplate;
  return (
    template?.hydratedContentText ??
    content.interactiveMessage?.body?.text ??
    content.buttonsMessage?.contentText ??
    content.listMessage?.description ??
    content.productMessage?.product?.title ??
    content.orderMessage?.orderTitle
  );
}

/** Words for what is not typed. */
function describe(content: Content): Words {
  const { locationMessage: place, liveLocationMessage: moving, stickerMessage: sticker } = content;
  const contacts = content.contactMessage ? [content.contactMessage] : content.contactsArrayMessage?.contacts;
  const poll =
    content.pollCreationMessage ??
    content.pollCreationMessageV2 ??
    content.pollCreationMessageV3 ??
    content.pollCreationMessageV5;
  if (place) return noted(place.isLive ? "Live location" : "Location", ...placeOf(place), place.comment);
  if (moving) return noted("Live location", ...placeOf(moving));
  if (contacts) return contacts.map(contactOf).join("\n");
  if (poll) return noted("Poll", poll.name, ...(poll.options ?? []).map(({ optionName }) => optionName));
  if (sticker) return noted("Sticker", sticker.accessibilityLabel);
  if (content.stickerPackMessage) return noted("Sticker pack", content.stickerPackMessage.name);
  if (content.eventMessage) return eventOf(content.eventMessage);
  if (content.groupInviteMessage) return noted("Invitation to a group", content.groupInviteMessage.groupName);
  const words = businessWords(content);
  return words && noted("Business message", words);
}

export function bodyOf(content: Content): string {
  return [describe(content), typedIn(content)].filter(Boolean).join("\n");
}
