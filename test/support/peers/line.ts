// LINE's Messaging API, after its OpenAPI description and its reference.
import { createHmac } from "node:crypto";
import { startJsonApi } from "./json-api.ts";

export const USER = `U${"a".repeat(32)}`;
export const GROUP = `C${"b".repeat(32)}`;
/** Nothing connects to it: see `viaProxy`. */
export const ENDPOINT = "https://bot.example/line/webhook";
const BOT = `U${"0".repeat(32)}`;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

const API = 'import("@line/bot-sdk").messagingApi';
const CALLBACK = 'import("@line/bot-sdk").webhook.CallbackRequest';
/** The library has the edit event only in versions that need Node 22. There it has the fields of a message event. */
const EDIT = 'Omit<import("@line/bot-sdk").webhook.MessageEvent, "type"> & { type: "messageEdited" }';

/** Where a proxy that passes only the webhook's path would take a public address. */
export function viaProxy(address, gatewayUrl) {
  const { origin, pathname, search } = new URL(address);
  if (origin + pathname !== ENDPOINT) throw new Error(`${address} is not the webhook's address`);
  return gatewayUrl + pathname + search;
}

export const actionsOf = (flex) => flex.contents.body.contents.map(({ action }) => action);

const upTo = (text, most) => text.length > 0 && text.length <= most;
const isAddress = (url) => url.startsWith("https://") && url.length <= 2000;

/** The limits that the types do not hold. */
function isValid(message) {
  if (message.type === "text") return upTo(message.text, 5000);
  if (message.type === "audio") return isAddress(message.originalContentUrl) && Number.isInteger(message.duration);
  if (message.type !== "flex") return isAddress(message.originalContentUrl) && isAddress(message.previewImageUrl);
  return (
    upTo(message.altText, 1500) && actionsOf(message).every(({ label, data }) => upTo(label, 40) && upTo(data, 300))
  );
}

export async function startLine({ secret = "line-channel-secret" } = {}) {
  const token = "line/access+token=";
  const [sent, accepted, replyTokens, files, read, traffic] = [[], new Map(), new Map(), new Map(), new Set(), []];
  let serial = 1000;

  function post(to, { messages }, by) {
    if (!upTo(messages, 5) || !messages.every(isValid)) return [400, { message: "The request body has 1 error(s)" }];
    const sentMessages = messages.map((message) => {
      const id = String(++serial);
      sent.push({ id, to, by, ...message });
      return message.type === "audio" ? { id } : { id, quoteToken: `quote-${id}` };
    });
    return [200, { sentMessages }];
  }

  function push({ headers: { "x-line-retry-key": key }, json }) {
    if (key !== undefined && !UUID.test(key)) return [400, { message: "The retry key is invalid" }];
    if (accepted.has(key)) return [409, { message: "The retry key is already accepted", ...accepted.get(key) }];
    const [status, body] = post(json.to, json, "push");
    if (key && status === 200) accepted.set(key, body);
    return [status, body];
  }

  function reply({ json }) {
    const to = replyTokens.get(json.replyToken);
    replyTokens.delete(json.replyToken);
    return to ? post(to, json, "reply") : [400, { message: "Invalid reply token" }];
  }

  const notFound = [404, { message: "Not found" }];
  const info = { userId: BOT, basicId: "@bot", displayName: "Bot", chatMode: "chat", markAsReadMode: "manual" };
  const profile = async () => [200, { userId: USER, displayName: await peer.nameOfUser }];
  /** Each with the published types of its answer and its request. */
  const routes = [
    [/^GET \/v2\/bot\/info$/, () => [200, info], "BotInfoResponse"],
    [/^POST \/v2\/bot\/message\/push$/, push, "PushMessageResponse", "PushMessageRequest"],
    [/^POST \/v2\/bot\/message\/reply$/, reply, "ReplyMessageResponse", "ReplyMessageRequest"],
    [/^POST \/v2\/bot\/chat\/loading\/start$/, () => [202, {}], undefined, "ShowLoadingAnimationRequest"],
    [
      /^POST \/v2\/bot\/chat\/markAsRead$/,
      ({ json }) => read.add(json.markAsReadToken) && [200, {}],
      undefined,
      "MarkMessagesAsReadByTokenRequest",
    ],
    [
      /^GET \/v2\/bot\/channel\/webhook\/endpoint$/,
      () => (peer.endpoint ? [200, { endpoint: peer.endpoint, active: true }] : notFound),
      "GetWebhookEndpointResponse",
    ],
    [/\/summary$/, () => [200, { groupId: GROUP, groupName: "Hikers" }], "GroupSummaryResponse"],
    [new RegExp(`/profile/${USER}$`), profile, "UserProfileResponse"],
    [new RegExp(`/member/${USER}$`), profile, "GroupUserProfileResponse"],
  ];

  const api = await startJsonApi(async (request) => {
    const { line, headers, json } = request;
    if (headers.authorization !== `Bearer ${token}`) return [401, { message: "Authentication failed." }];
    const file = files.get(/message\/(\d+)\/content$/.exec(line)?.[1]);
    if (file) return [200, file];
    const [, answer = () => notFound, answerType, requestType] = routes.find(([path]) => path.test(line)) ?? [];
    const [status, body] = await answer(request);
    if (requestType) traffic.push({ type: `${API}.${String(requestType)}`, value: json });
    if (status >= 400) traffic.push({ type: `${API}.ErrorResponse`, value: body });
    else if (answerType) traffic.push({ type: `${API}.${String(answerType)}`, value: body });
    return [status, body];
  });

  /** `group` is a group's ID. */
  function happening(type, { group, ...fields } = {}) {
    const id = String(++serial);
    if (type !== "unsend") replyTokens.set(`reply-${id}`, group ?? USER);
    return {
      type,
      mode: "active",
      timestamp: 1_700_000_000_000,
      webhookEventId: `01H${id}`,
      deliveryContext: { isRedelivery: false },
      ...(type !== "unsend" && { replyToken: `reply-${id}` }),
      source: group ? { type: "group", groupId: group, userId: USER } : { type: "user", userId: USER },
      ...fields,
    };
  }

  const peer = {
    ...api,
    sent,
    files,
    replyTokens,
    nameOfUser: "Ana",
    endpoint: ENDPOINT,
    settings: { channelAccessToken: token, channelSecret: secret, apiRoot: api.url },
    traffic: () => traffic,
    isRead: ({ message }) => read.has(message.markAsReadToken),

    /** A message event. A string is a text message. */
    event(content, fields) {
      const event = happening("message", fields);
      const id = String(serial);
      const given = { type: "text", ...(typeof content === "string" ? { text: content } : content) };
      const isQuotable = ["text", "image", "video", "sticker"].includes(given.type);
      const tokens = { markAsReadToken: `read-${id}`, ...(isQuotable && { quoteToken: `quote-${id}` }) };
      return { ...event, message: { id, ...tokens, ...given } };
    },
    /** A message event whose content can be downloaded. */
    upload(bytes, content, fields) {
      const provider = content.type === "file" ? { fileSize: bytes.length } : { contentProvider: { type: "line" } };
      const event = peer.event({ ...provider, ...content }, fields);
      files.set(event.message.id, Buffer.from(bytes));
      return event;
    },
    edit: ({ message, source }, content, fields) =>
      happening("messageEdited", {
        group: source.groupId,
        timestamp: 1_700_000_000_000 + serial,
        message: { ...message, ...content },
        ...fields,
      }),
    unsend: ({ message, source }, fields) =>
      happening("unsend", { group: source.groupId, unsend: { messageId: message.id }, ...fields }),
    postback: (postback, fields) => happening("postback", { postback, ...fields }),
    /** The actions of the buttons that the bot sent last. */
    actions: () => actionsOf(sent.findLast(({ type }) => type === "flex")),
    press: (label, fields) => peer.postback({ data: peer.actions().find((one) => one.label === label).data }, fields),

    signed: (body) => ({
      body,
      headers: { "x-line-signature": createHmac("sha256", secret).update(body).digest("base64") },
    }),
    webhook(...events) {
      const isEdit = ({ type }) => type === "messageEdited";
      traffic.push({ type: CALLBACK, value: { destination: BOT, events: events.filter((event) => !isEdit(event)) } });
      traffic.push(...events.filter(isEdit).map((value) => ({ type: EDIT, value })));
      return peer.signed(JSON.stringify({ destination: BOT, events }));
    },
  };
  return peer;
}
