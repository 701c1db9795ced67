// The Chat API, Google's token endpoint and its certificates, after the API's discovery document.
import { generateKeyPairSync, sign, verify } from "node:crypto";
import { startJsonApi } from "./json-api.ts";

export const CHAT = "chat@system.gserviceaccount.com";
export const ANA = { name: "users/11", displayName: "Ana", type: "HUMAN" };
export const DM = { name: "spaces/dmA", spaceType: "DIRECT_MESSAGE" };
export const SPACE = { name: "spaces/AAbb", spaceType: "SPACE", displayName: "Hikers" };
const PROJECT = "1234567890";
const ACCESS_TOKEN = "ya29.loopback";
const READING_TOKEN = "ya29.reading";
const TOKENS = {
  "https://www.googleapis.com/auth/chat.bot": ACCESS_TOKEN,
  "https://www.googleapis.com/auth/chat.app.messages.readonly": READING_TOKEN,
};

export const published = (name) => `import("@googleapis/chat").chat_v1.${name}`;
const MESSAGE = published("Schema$Message");

const keyPair = () =>
  generateKeyPairSync("rsa", {
    modulusLength: 1024,
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
export const KEYS = { app: keyPair(), chat: keyPair(), signIn: keyPair(), stranger: keyPair() };

export const serviceAccount = ({ privateKey } = KEYS.app) => ({
  type: "service_account",
  client_email: "app@project.iam.gserviceaccount.com",
  private_key: privateKey,
});

const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

/** By default, the token that Chat sends to an app whose audience is its project number. */
export function bearer(claims = {}, { kid = "chat", key = KEYS[kid] } = {}) {
  const now = Math.floor(Date.now() / 1000);
  const body = `${encode({ alg: "RS256", kid })}.${encode({ iss: CHAT, aud: PROJECT, iat: now, exp: now + 3600, ...claims })}`;
  return `Bearer ${body}.${sign("sha256", Buffer.from(body), key.privateKey).toString("base64url")}`;
}

function grant(raw) {
  const [header, claims, signature] = new URLSearchParams(raw.toString()).get("assertion").split(".");
  const isSigned = verify(
    "sha256",
    Buffer.from(`${header}.${claims}`),
    KEYS.app.publicKey,
    Buffer.from(signature, "base64url"),
  );
  const token = TOKENS[JSON.parse(Buffer.from(claims, "base64url")).scope];
  return isSigned && token
    ? [200, { access_token: token, expires_in: 3599, token_type: "Bearer" }]
    : [400, { error: "invalid_grant", error_description: "Invalid JWT Signature." }];
}

export const refusal = (code, status) => [code, { error: { code, message: status.toLowerCase(), status } }];

export async function startGoogleChat() {
  const [messages, byRequestId, files, written, traffic] = [new Map(), new Map(), new Map(), new Map(), []];
  const cached = { "cache-control": "public, max-age=20000" };
  let serial = 0;

  function create(space, { query, json }) {
    if (byRequestId.has(query.requestId)) return [200, byRequestId.get(query.requestId)];
    const name = `${space}/messages/app.${++serial}`;
    // Without the option, a thread is ignored.
    const message = { name, text: json.text, thread: query.messageReplyOption ? json.thread : undefined };
    messages.set(name, message);
    if (query.requestId) byRequestId.set(query.requestId, message);
    return [200, message];
  }

  /** Notes a request and its answer under their published types. */
  function typed(method, parameters, answerType, [status, body]) {
    traffic.push({ type: published(`Params$Resource$${method}`), value: parameters });
    if (status === 200) traffic.push({ type: answerType, value: body });
    return [status, body];
  }

  /** What people wrote in a space, for an app that an administrator has approved. */
  function read(name, query) {
    if (!peer.isApproved) return refusal(403, "PERMISSION_DENIED");
    if (!name.endsWith("/messages")) {
      const answer = written.has(name) ? [200, written.get(name)] : refusal(404, "NOT_FOUND");
      return typed("Spaces$Messages$Get", { name, ...query }, MESSAGE, answer);
    }
    const pageSize = Number(query.pageSize);
    const inThread = [...written.values()].filter(({ thread }) => query.filter === `thread.name = ${thread.name}`);
    const page = inThread.length > 0 ? { messages: inThread.slice(0, pageSize) } : {};
    return typed("Spaces$Messages$List", { ...query, pageSize }, published("Schema$ListMessagesResponse"), [200, page]);
  }

  const api = await startJsonApi((request) => {
    const { line, headers, query, json } = request;
    if (line === "POST /token") return grant(request.raw);
    if (line === "GET /oauth2/v1/certs") return [200, { signIn: KEYS.signIn.publicKey }, cached];
    if (line === `GET /service_accounts/v1/metadata/x509/${CHAT}`) return [200, { chat: KEYS.chat.publicKey }, cached];
    const [method, name] = line.split(" /v1/");
    if (headers.authorization === `Bearer ${READING_TOKEN}` && method === "GET") return read(name, query);
    if (headers.authorization !== `Bearer ${ACCESS_TOKEN}`) return refusal(401, "UNAUTHENTICATED");
    const parameters = { ...query, requestBody: json };
    if (method === "POST") {
      return typed("Spaces$Messages$Create", parameters, MESSAGE, create(name.replace(/\/messages$/, ""), request));
    }
    if (name === "spaces:findDirectMessage" && query.name === ANA.name) {
      return typed("Spaces$Finddirectmessage", parameters, published("Schema$Space"), [200, DM]);
    }
    const space = [DM, SPACE].find((one) => one.name === name);
    if (space) return typed("Spaces$Get", { name }, published("Schema$Space"), [200, space]);
    if (name === `${DM.name}/members`) {
      const page = [200, { memberships: [{ member: ANA }] }];
      return typed("Spaces$Members$List", { parent: DM.name }, published("Schema$ListMembershipsResponse"), page);
    }
    if (files.has(name) && query.alt === "media") return [200, files.get(name)];
    if (!messages.has(name)) return refusal(404, "NOT_FOUND");
    if (method === "DELETE") return messages.delete(name) && [200, {}];
    return query.updateMask === "text"
      ? typed("Spaces$Messages$Patch", parameters, MESSAGE, [200, Object.assign(messages.get(name), json)])
      : refusal(400, "INVALID_ARGUMENT");
  });

  const peer = {
    ...api,
    isApproved: true,
    traffic: () => traffic,
    messages,
    files,
    texts: () => [...messages.values()].map(({ text }) => text),
    settings: {
      serviceAccount: serviceAccount(),
      audienceType: "project-number",
      audience: PROJECT,
      apiRoot: api.url,
      authRoot: api.url,
    },

    event(text, { space = DM, ...fields } = {}) {
      const id = ++serial;
      const [name, thread] = [`${space.name}/messages/m.${id}`, { name: `${space.name}/threads/t${id}` }];
      const message = {
        name,
        sender: ANA,
        createTime: "2026-01-02T03:04:05.678901Z",
        text,
        argumentText: text,
        thread,
      };
      written.set(name, Object.assign(message, fields));
      return { type: "MESSAGE", space, user: ANA, message };
    },
    /** An attachment that can be downloaded. */
    upload(bytes, contentName, contentType) {
      const resourceName = `upload${++serial}`;
      files.set(`media/${resourceName}`, Buffer.from(bytes));
      return { contentName, contentType, source: "UPLOADED_CONTENT", attachmentDataRef: { resourceName } };
    },
    /** The fields of a reply to an event's message. Its snapshot never has the files. */
    quoting: ({ message: { name, sender, text } }) => ({
      quotedMessageMetadata: { name, quoteType: "REPLY", quotedMessageSnapshot: { sender: sender.displayName, text } },
    }),
    /** A quick command, or with `message` an action on that message. */
    command: (appCommandId, fields = {}) => ({
      type: "APP_COMMAND",
      eventTime: `2026-01-02T03:04:05.${String(++serial).padStart(6, "0")}Z`,
      space: DM,
      user: ANA,
      appCommandMetadata: { appCommandId, appCommandType: fields.message ? "MESSAGE_ACTION" : "QUICK_COMMAND" },
      ...fields,
    }),
    webhook(event, authorization = bearer()) {
      // Google publishes no type for the envelope of an add-on's event.
      if (!event.chat) traffic.push({ type: published("Schema$DeprecatedEvent"), value: event });
      return { body: JSON.stringify(event), headers: { authorization } };
    },
  };
  return peer;
}
