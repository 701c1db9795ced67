// WhatsApp's server and one person's phone, as far as Baileys' source shows what it expects of them.
// What the bot sends is really decrypted. What it receives comes in the protocol's unencrypted form.
import assert from "node:assert/strict";
import { createCipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as wa from "baileys";
import pino from "pino";
import { WebSocketServer } from "ws";
import { linkDevice } from "./whatsapp-device.ts";
import { acceptNoise } from "./whatsapp-noise.ts";

const { Curve, proto, getBinaryNodeChild: child, getBinaryNodeChildren: children } = wa;

const person = (digits, lid) => ({ number: `+${digits}`, jid: `${digits}@s.whatsapp.net`, lid: `${lid}@lid` });
export const BOT = person("15550000000", "900000");
export const ANA = person("15550001111", "900111");
export const BEN = person("15550002222", "900222");
export const GROUP = "120363000000000001@g.us";

const DEVICE = { id: BOT.jid.replace("@", ":7@"), lid: BOT.lid.replace("@", ":7@") };
const node = (tag, attrs = {}, content) => ({ tag, attrs, content });

/** A message as JSON that the types can check, and so without its bytes. */
function sampleOf(message) {
  const withoutBytes = (key, value) => (value instanceof Uint8Array || value?.type === "Buffer" ? undefined : value);
  return { type: 'import("baileys").proto.IMessage', value: JSON.parse(JSON.stringify(message, withoutBytes)) };
}

/** The protobuf's encoder passes over a field that it does not have, so that a mistake would go unseen. */
function encode(message) {
  const bytes = proto.Message.encode(message).finish();
  const decoded = proto.Message.toObject(proto.Message.decode(bytes), { longs: Number });
  const given = message instanceof proto.Message ? proto.Message.toObject(message, { longs: Number }) : message;
  assert.deepEqual(sampleOf(decoded), sampleOf(given), "the message is not as WhatsApp's protobuf has it");
  return bytes;
}

/** An edit as newer phones send it: encrypted under the original's secret, and the ID that the phone goes by. */
export function sealedEdit(key, secret, jid, editedMessage) {
  const editKey = Buffer.from(hkdfSync("sha256", secret, "", `${key.id}${jid}${jid}Message Edit`, 32));
  const encIv = randomBytes(12);
  const cipher = createCipheriv("aes-256-gcm", editKey, encIv);
  const edit = encode({
    protocolMessage: { key, type: proto.Message.ProtocolMessage.Type.MESSAGE_EDIT, editedMessage },
  });
  const encPayload = Buffer.concat([cipher.update(edit), cipher.final(), cipher.getAuthTag()]);
  const secretEncType = proto.Message.SecretEncryptedMessage.SecretEncType.MESSAGE_EDIT;
  return { secretEncryptedMessage: { targetMessageKey: key, encPayload, encIv, secretEncType } };
}

function createPhone() {
  const [creds, stored, logger] = [wa.initAuthCreds(), {}, pino({ level: "silent" })];
  const store = {
    get: (type, ids) => Object.fromEntries(ids.map((id) => [id, stored[type]?.[id]])),
    set: (data) => Object.entries(data).forEach(([type, keys]) => Object.assign((stored[type] ??= {}), keys)),
  };
  const keys = wa.addTransactionCapability(store, logger, { maxCommitRetries: 1, delayBetweenTriesMs: 0 });
  const signal = wa.DEFAULT_CONNECTION_CONFIG.makeSignalRepository({ creds, keys }, logger);
  const decode = (bytes) => proto.Message.decode(wa.unpadRandomMax16(bytes));
  function newPreKey() {
    const [id, pair] = [creds.nextPreKeyId++, Curve.generateKeyPair()];
    store.set({ "pre-key": { [id]: pair } });
    return wa.xmppPreKey(pair, id);
  }
  return {
    bundle: () => [
      node("registration", {}, wa.encodeBigEndian(creds.registrationId)),
      node("identity", {}, creds.signedIdentityKey.public),
      wa.xmppSignedPreKey(creds.signedPreKey),
      newPreKey(),
    ],
    async read(stanza) {
      const copies = children(child(stanza, "participants"), "to");
      const own = child(copies.find(({ attrs }) => [ANA.jid, ANA.lid].includes(attrs.jid)) ?? copies[0], "enc");
      const direct =
        own && decode(await signal.decryptMessage({ jid: DEVICE.id, type: own.attrs.type, ciphertext: own.content }));
      const shared = child(stanza, "enc");
      if (!shared) return direct.deviceSentMessage?.message ?? direct;
      const item = direct?.senderKeyDistributionMessage;
      if (item) await signal.processSenderKeyDistributionMessage({ item, authorJid: DEVICE.id });
      return decode(
        await signal.decryptGroupMessage({ group: stanza.attrs.to, authorJid: DEVICE.id, msg: shared.content }),
      );
    },
  };
}

/** What a phone answers to the text of a QR code. */
function pairSuccess(code) {
  const [, , identityKey, secret] = code
    .split("#")[1]
    .split(",")
    .map((part) => Buffer.from(part, "base64"));
  const account = Curve.generateKeyPair();
  const device = proto.ADVDeviceIdentity.encode({ keyIndex: 1 }).finish();
  const accountSignature = Curve.sign(
    account.private,
    Buffer.concat([wa.WA_ADV_ACCOUNT_SIG_PREFIX, device, identityKey]),
  );
  const signed = { details: device, accountSignatureKey: account.public, accountSignature };
  const details = proto.ADVSignedDeviceIdentity.encode(signed).finish();
  const identity = proto.ADVSignedDeviceIdentityHMAC.encode({ details, hmac: wa.hmacSign(details, secret) }).finish();
  const parts = [node("device-identity", {}, identity), node("device", { jid: DEVICE.id, lid: DEVICE.lid })];
  return node("iq", { id: "paired", type: "set" }, [node("pair-success", {}, parts)]);
}

/** Each of `refusals` is the error code for one send, or `"silence"`. `failure` is the code that refuses a login. */
export async function startWhatsApp() {
  const authDir = mkdtempSync(join(tmpdir(), "chartroom-whatsapp-"));
  linkDevice(authDir, DEVICE);
  const peer = {
    sent: [],
    reactions: [],
    traffic: [],
    group: { subject: "Book club", admins: [], isSilent: false },
    nodes: [],
    logins: [],
    refusals: [],
    waiting: [],
    files: {},
    failure: undefined,
    /** The third number of the current version. A login with a lower one is refused. */
    revision: 1_000_000_000,
    /** Each of these is given the response to one request for the version. */
    versionFaults: [],
    versionRequests: 0,
    mediaHost: undefined,
  };
  const phone = createPhone();
  let send;
  let serial = 0;

  function devices(jid) {
    const { lid } = [BOT, ANA, BEN].find((known) => [known.jid, known.lid].includes(jid));
    return [node("devices", {}, [node("device-list", {}, [node("device", { id: "0" })])]), node("lid", { val: lid })];
  }
  const users = (list, describe) => [
    node(
      "list",
      {},
      children(list, "user").map(({ attrs: { jid } }) => node("user", { jid }, describe(jid))),
    ),
  ];
  const queries = {
    count: () => [node("count", { value: "50" })],
    digest: () => [node("digest")],
    key: (query) => users(query, phone.bundle),
    usync: (query) => [node("usync", {}, users(child(query, "list"), devices))],
    privacy: () => [node("privacy", {}, [node("category", { name: "readreceipts", value: "all" })])],
    query: () => [
      node("group", { id: GROUP, subject: peer.group.subject, addressing_mode: "pn" }, [
        node("participant", { jid: ANA.jid, ...(peer.group.admins.includes(ANA) && { type: "admin" }) }),
      ]),
    ],
    media_conn: () => [
      node("media_conn", { auth: "a", ttl: "60" }, peer.mediaHost && [node("host", { hostname: peer.mediaHost })]),
    ],
  };

  async function handle(stanza, reply) {
    const { tag, attrs, content } = stanza;
    peer.nodes.push(stanza);
    if (attrs.id === "paired") return reply(node("stream:error", { code: "515" }));
    if (tag === "iq" && attrs.type !== "result") {
      if (attrs.xmlns === "w:g2" && peer.group.isSilent) return;
      const isForbidden = attrs.xmlns === "w:g2" && attrs.to !== GROUP;
      const answer = isForbidden
        ? [node("error", { code: "403", text: "forbidden" })]
        : queries[content?.[0]?.tag]?.(content[0]);
      return reply(node("iq", { id: attrs.id, type: isForbidden ? "error" : "result" }, answer));
    }
    if (tag !== "message") return;
    const [message, error] = [await phone.read(stanza), peer.refusals.shift()];
    peer.traffic.push(sampleOf(proto.Message.toObject(message, { longs: Number })));
    if (!error) peer[message.reactionMessage ? "reactions" : "sent"].push({ to: attrs.to, id: attrs.id, message });
    if (error !== "silence")
      reply(node("ack", { class: "message", id: attrs.id, from: attrs.to, ...(error && { error: String(error) }) }));
  }

  function serveVersion({ headers }, response) {
    peer.versionRequests++;
    if (peer.versionFaults.length > 0) return peer.versionFaults.shift()(response);
    if (headers["sec-fetch-site"] !== "none") return response.writeHead(400).end();
    const data = JSON.stringify({ SiteData: { server_revision: 1, client_revision: peer.revision } });
    response.end(`self.__swData=JSON.parse(${JSON.stringify(data)});`);
  }

  const server = createServer((request, response) =>
    request.url === "/sw.js"
      ? serveVersion(request, response)
      : response.writeHead(peer.files[request.url] ? 200 : 404).end(peer.files[request.url]),
  );
  const sockets = new WebSocketServer({ server });
  sockets.on("connection", (socket) =>
    acceptNoise(socket, (payload, reply) => {
      peer.logins.push(payload);
      send = reply;
      socket.on("close", () => send === reply && (send = undefined));
      const failure = payload.userAgent.appVersion.tertiary < peer.revision ? 405 : peer.failure;
      if (failure) reply(node("failure", { reason: String(failure) }));
      else if (payload.devicePairingData)
        reply(
          node("iq", { id: "pair", type: "set" }, [node("pair-device", {}, [node("ref", {}, Buffer.from("ref-1"))])]),
        );
      else
        [node("success", { lid: DEVICE.lid }), ...peer.waiting.splice(0), node("ib", {}, [node("offline")])].forEach(
          reply,
        );
      return (stanza) => handle(stanza, reply);
    }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const disconnect = () => (sockets.clients.forEach((socket) => socket.terminate()), (send = undefined));
  const deliver = (stanza) =>
    send ? send(stanza) : peer.waiting.push({ ...stanza, attrs: { ...stanza.attrs, offline: "1" } });

  return Object.assign(peer, {
    authDir,
    url: `http://127.0.0.1:${port}`,
    settings: { authDir, socketUrl: `ws://127.0.0.1:${port}/ws/chat` },
    deliver,
    disconnect,
    scan: (code) => send(pairSuccess(code)),
    endStream: (code) => send(node("stream:error", { code: String(code) })),
    sendBytes: (bytes) => sockets.clients.forEach((socket) => socket.send(bytes)),
    write(message, attrs = {}) {
      const content = typeof message === "string" ? { conversation: message } : message;
      const bytes = encode(content);
      peer.traffic.push(sampleOf(content));
      const usual = { id: `ANA${++serial}`, from: ANA.jid, notify: "Ana", t: "1700000000", type: "text" };
      deliver((peer.last = node("message", { ...usual, ...attrs }, [node("plaintext", {}, bytes)])));
      return peer.last.attrs.id;
    },
    /** Encrypts a file and offers it for download. Returns the fields that a message has for it. */
    async upload(type, bytes, mimetype) {
      const [mediaKey, path] = [randomBytes(32), `/file-${++serial}`];
      const { iv, cipherKey, macKey } = await wa.getMediaKeys(mediaKey, type);
      const cipher = createCipheriv("aes-256-cbc", cipherKey, iv);
      const sealed = Buffer.concat([cipher.update(bytes), cipher.final()]);
      const mac = createHmac("sha256", macKey).update(iv).update(sealed).digest().subarray(0, 10);
      peer.files[path] = Buffer.concat([sealed, mac]);
      return { url: peer.url + path, mediaKey, mimetype, fileLength: bytes.length };
    },
    readIds: () =>
      peer.nodes
        .filter(({ tag, attrs }) => tag === "receipt" && attrs.type === "read")
        .flatMap((receipt) => [receipt, ...children(child(receipt, "list"), "item")].map(({ attrs }) => attrs.id)),
    texts: () => peer.sent.map(({ message }) => message.extendedTextMessage?.text),
    async close() {
      await new Promise((resolve) => (server.close(resolve), disconnect(), server.closeAllConnections()));
      rmSync(authDir, { recursive: true, force: true, maxRetries: 3 });
    },
  });
}
