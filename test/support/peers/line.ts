// LINE's Messaging API, after its OpenAPI description.
import { createHmac } from "node:crypto";
import { startJsonApi } from "./json-api.ts";

export const USER = `U${"a".repeat(32)}`;
export const GROUP = `C${"b".repeat(32)}`;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

export async function startLine({ secret = "line-channel-secret" } = {}) {
  const token = "line/access+token=";
  const [sent, accepted, replyTokens, files] = [[], new Map(), new Map(), new Map()];
  let serial = 1000;

  function post(to, { messages: [message] }, by) {
    if (!to) return [400, { message: "Invalid reply token" }];
    if (message.text.length > 5000) return [400, { message: "The request body has 1 error(s)" }];
    const id = String(++serial);
    sent.push({ id, to, by, ...message });
    return [200, { sentMessages: [{ id, quoteToken: `quote-${id}` }] }];
  }

  function push({ headers: { "x-line-retry-key": key }, json }) {
    if (key !== undefined && !UUID.test(key)) return [400, { message: "The retry key is invalid" }];
    if (accepted.has(key)) return [409, { message: "The retry key is already accepted", ...accepted.get(key) }];
    const [status, body] = post(json.to, json, "push");
    if (key && status === 200) accepted.set(key, body);
    return [status, body];
  }

  const api = await startJsonApi(async (request) => {
    const { line, headers, json } = request;
    if (headers.authorization !== `Bearer ${token}`) return [401, { message: "Authentication failed." }];
    if (line === "GET /v2/bot/info") return [200, { userId: `U${"0".repeat(32)}`, displayName: "Bot" }];
    if (line === "POST /v2/bot/message/push") return push(request);
    if (line === "POST /v2/bot/message/reply") {
      const to = replyTokens.get(json.replyToken);
      replyTokens.delete(json.replyToken);
      return post(to, json, "reply");
    }
    if (line === "POST /v2/bot/chat/loading/start") return [202, {}];
    if (line.endsWith("/summary")) return [200, { groupName: "Hikers" }];
    if (line.endsWith(`/${USER}`)) return [200, { displayName: await peer.nameOfUser }];
    const file = files.get(/message\/(\d+)\/content$/.exec(line)?.[1]);
    return file ? [200, file] : [404, { message: "Not found" }];
  });

  const peer = {
    ...api,
    sent,
    files,
    nameOfUser: "Ana",
    settings: { channelAccessToken: token, channelSecret: secret, apiRoot: api.url },

    /** A message event. A string is a text message, and `group` a group's ID. */
    event(content, { group, ...fields } = {}) {
      const id = String(++serial);
      replyTokens.set(`reply-${id}`, group ?? USER);
      return {
        type: "message",
        mode: "active",
        timestamp: 1_700_000_000_000,
        webhookEventId: `01H${id}`,
        deliveryContext: { isRedelivery: false },
        replyToken: `reply-${id}`,
        source: group ? { type: "group", groupId: group, userId: USER } : { type: "user", userId: USER },
        message: {
          id,
          type: "text",
          quoteToken: `quote-${id}`,
          ...(typeof content === "string" ? { text: content } : content),
        },
        ...fields,
      };
    },

    signed: (body) => ({
      body,
      headers: { "x-line-signature": createHmac("sha256", secret).update(body).digest("base64") },
    }),
    webhook: (...events) => peer.signed(JSON.stringify({ destination: `U${"0".repeat(32)}`, events })),
  };
  return peer;
}
