// The Chat API, Google's token endpoint and its certificates, after the API's discovery document.
import { generateKeyPairSync, sign, verify } from "node:crypto";
import { startJsonApi } from "./json-api.ts";

export const CHAT = "chat@system.gserviceaccount.com";
export const ANA = { name: "users/11", displayName: "Ana", type: "HUMAN" };
export const DM = { name: "spaces/dmA", spaceType: "DIRECT_MESSAGE" };
export const SPACE = { name: "spaces/AAbb", spaceType: "SPACE", displayName: "Hikers" };
const PROJECT = "1234567890";
const ACCESS_TOKEN = "ya29.loopback";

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
  return isSigned && JSON.parse(Buffer.from(claims, "base64url")).scope === "https://www.googleapis.com/auth/chat.bot"
    ? [200, { access_token: ACCESS_TOKEN, expires_in: 3599, token_type: "Bearer" }]
    : [400, { error: "invalid_grant", error_description: "Invalid JWT Signature." }];
}

export const refusal = (code, status) => [code, { error: { code, message: status.toLowerCase(), status } }];

export async function startGoogleChat() {
  const [messages, byRequestId, files] = [new Map(), new Map(), new Map()];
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

  const api = await startJsonApi((request) => {
    const { line, headers, query, json } = request;
    if (line === "POST /token") return grant(request.raw);
    if (line === "GET /oauth2/v1/certs") return [200, { signIn: KEYS.signIn.publicKey }, cached];
    if (line === `GET /service_accounts/v1/metadata/x509/${CHAT}`) return [200, { chat: KEYS.chat.publicKey }, cached];
    if (headers.authorization !== `Bearer ${ACCESS_TOKEN}`) return refusal(401, "UNAUTHENTICATED");
    const [method, name] = line.split(" /v1/");
    if (method === "POST") return create(name.replace(/\/messages$/, ""), request);
    if (name === "spaces:findDirectMessage" && query.name === ANA.name) return [200, DM];
    if (files.has(name) && query.alt === "media") return [200, files.get(name)];
    if (!messages.has(name)) return refusal(404, "NOT_FOUND");
    if (method === "DELETE") return messages.delete(name) && [200, {}];
    return query.updateMask === "text"
      ? [200, Object.assign(messages.get(name), json)]
      : refusal(400, "INVALID_ARGUMENT");
  });

  return {
    ...api,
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
      return { type: "MESSAGE", space, user: ANA, message: { ...message, ...fields } };
    },
    webhook: (event, authorization = bearer()) => ({ body: JSON.stringify(event), headers: { authorization } }),
  };
}
