// `signal-cli daemon --http`, and the signal-cli-rest-api container, after their manuals and sources.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { WebSocketServer } from "ws";
import { sendJson } from "../http.ts";
import { writeProgram } from "./program.ts";

export const BOT = { number: "+15550000000", uuid: "b0b0b0b0-0000-4000-8000-000000000000" };
export const ANA = { number: "+15550001111", uuid: "a1a1a1a1-0000-4000-8000-000000000001", name: "Ana" };
export const BEN = { number: null, uuid: "be2be2be-0000-4000-8000-000000000002", name: "Ben Okri" };

const addressOf = ({ number = null, uuid = null }) => ({ number, uuid });

/** Its `name` is not the person's. */
export const mention = (person, start) => ({
  name: person.number ?? person.uuid,
  ...addressOf(person),
  start,
  length: 1,
});

/** How a reaction or an admin's deletion names a message. */
export const target = ({ number, uuid }, targetSentTimestamp) => ({
  targetAuthor: number ?? uuid,
  targetAuthorNumber: number,
  targetAuthorUuid: uuid,
  targetSentTimestamp,
});

/** The error for a send that reached nobody. */
export function failedSend(code, type, retryAfterSeconds) {
  const results = [{ recipientAddress: addressOf(ANA), type, retryAfterSeconds }];
  return { error: { code, message: "Failed to send message", data: { response: { timestamp: 1, results } } } };
}

/** `kind` is `external-native` or `container`. Each of `failures` answers one send, or is given its response to write. */
export async function startSignal(kind = "external-native") {
  const peer = { sent: [], typing: [], failures: [], files: {}, waiting: [], last: undefined };
  Object.assign(peer, { reactions: [], receipts: [], lookups: [], lastSentAt: undefined, answersWithList: true });
  /** Resolves with those whose profile signal-cli has. */
  peer.profiles = async () => [{ ...BOT, name: "Mo" }, ANA, BEN];
  async function contacts(given, family) {
    return (await peer.profiles()).map(({ number, uuid, name, username = null }) => {
      const [first, last = null] = name.split(" ");
      return { number, uuid, username, name: "", profile: { [given]: first, [family]: last } };
    });
  }
  const streams = new Map();
  let clock = 1_700_000_000_000;

  function emit(event) {
    const text = typeof event === "string" ? event : JSON.stringify(event);
    if (streams.size === 0) peer.waiting.push(text);
    for (const write of streams.values()) write(text);
  }

  function subscribe(stream, write) {
    streams.set(stream, write);
    stream.on("close", () => streams.delete(stream));
    peer.waiting.splice(0).forEach(emit);
  }

  const methods = {
    send: (params) =>
      peer.failures.shift() ??
      (peer.sent.push(params), { result: { timestamp: (peer.lastSentAt = ++clock), results: [{ type: "SUCCESS" }] } }),
    listDevices: ({ account }) =>
      account === BOT.number
        ? { result: [{ id: 1 }] }
        : { error: { code: -32602, message: "Specified account does not exist", data: null } },
    sendTyping: (params) => (peer.typing.push(params), { result: {} }),
    sendReaction: (params) => (peer.reactions.push(params), { result: { timestamp: ++clock, results: [] } }),
    sendReceipt: (params) =>
      typeof params.recipient === "string"
        ? (peer.receipts.push(params), { result: { timestamp: ++clock, results: [] } })
        : { error: { code: -32603, message: "ArrayList cannot be cast to String", data: null } },
    async listContacts({ recipient }) {
      peer.lookups.push(recipient);
      return {
        result: (await contacts("givenName", "familyName")).filter(({ uuid }) => recipient?.includes(uuid) ?? true),
      };
    },
    getAttachment: ({ id }) =>
      peer.files[id]
        ? { result: { data: peer.files[id].toString("base64") } }
        : { error: { code: -1, message: "Could not find attachment", data: null } },
  };

  async function native(url, request, response) {
    if (url.pathname === "/api/v1/check") return response.end();
    if (url.pathname === "/api/v1/rpc") {
      const { id, method, params } = await json(request);
      if (method === "send" && typeof peer.failures[0] === "function") return peer.failures.shift()(response);
      return sendJson(response, 200, { jsonrpc: "2.0", id, ...(await methods[method](params)) });
    }
    if (url.pathname !== "/api/v1/events") return response.writeHead(404).end();
    if (url.searchParams.get("account") !== BOT.number) return response.writeHead(400).end();
    response.writeHead(200, { "content-type": "text/event-stream" }).write(":\n");
    subscribe(response, (text) => response.write(`event:receive\ndata:${text}\n\n`));
  }

  async function container({ pathname }, request, response) {
    const file = peer.files[pathname.replace("/v1/attachments/", "")];
    if (file) return response.end(file);
    if (pathname === "/v1/accounts") return sendJson(response, 200, [BOT.number]);
    if (pathname === `/v1/contacts/${BOT.number}`) {
      peer.lookups.push(pathname);
      return sendJson(response, 200, await contacts("given_name", "lastname"));
    }
    const record = {
      "PUT /v1/typing-indicator": (body) => peer.typing.push(body),
      "DELETE /v1/typing-indicator": (body) => peer.typing.push({ ...body, stop: true }),
      "POST /v1/reactions": (body) => peer.reactions.push({ ...body, remove: false }),
      "DELETE /v1/reactions": (body) => peer.reactions.push({ ...body, remove: true }),
      "POST /v1/receipts": (body) => peer.receipts.push(body),
    }[`${request.method} ${pathname.replace(`/${BOT.number}`, "")}`];
    if (record) {
      record(await json(request));
      return response.writeHead(204).end();
    }
    if (pathname !== "/v2/send") return response.writeHead(404).end();
    const [body, failure] = [await json(request), peer.failures.shift()];
    if (typeof failure === "function") return failure(response);
    if (failure) return sendJson(response, failure.status, { error: failure.error });
    peer.sent.push(body);
    const answer = { timestamp: String((peer.lastSentAt = ++clock)) };
    sendJson(response, 201, peer.answersWithList ? [answer] : answer);
  }

  const handle = kind === "container" ? container : native;
  const server = createServer((request, response) => handle(new URL(request.url, "http://peer"), request, response));
  const sockets = new WebSocketServer({ server, path: `/v1/receive/${BOT.number}` });
  sockets.on("connection", (socket) => subscribe(socket, (text) => socket.send(text)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();

  function disconnect() {
    for (const stream of streams.keys()) (stream.terminate ?? stream.destroy).call(stream);
    streams.clear();
  }

  function post(from, contentAt) {
    const timestamp = ++clock;
    const source = { sourceNumber: from.number, sourceUuid: from.uuid, sourceName: from.name };
    const envelope = { ...source, timestamp, serverReceivedTimestamp: Date.now(), ...contentAt(timestamp) };
    emit((peer.last = { account: BOT.number, envelope }));
    return timestamp;
  }

  return Object.assign(peer, {
    port,
    settings: { account: BOT.number, transport: { kind, url: `http://127.0.0.1:${port}` } },
    emit,
    disconnect,
    write: (message, fields = {}, from = ANA) =>
      post(from, (timestamp) => ({ dataMessage: { timestamp, message, ...fields } })),
    edit: (targetSentTimestamp, message, fields = {}, from = ANA) =>
      post(from, (timestamp) => ({
        editMessage: { targetSentTimestamp, dataMessage: { timestamp, message, ...fields } },
      })),
    /** Returns the attachment as a message has it. */
    upload(bytes, contentType, filename = null) {
      const id = `file-${++clock}`;
      peer.files[id] = Buffer.from(bytes);
      return { id, contentType, filename, size: bytes.length };
    },
    /** A `signal-cli` that serves this peer at its `--http` address. Like the real one, it ignores its input. */
    program: (dir) =>
      writeProgram(
        dir,
        "signal-cli",
        `const net = require("net");
        const [host, port] = args[args.indexOf("--http") + 1].split(":");
        net.createServer((client) => {
          require("stream").pipeline(client, net.connect(${port}, "127.0.0.1"), client, () => {});
        }).listen(Number(port), host);`,
      ),
    close: () => new Promise((resolve) => (server.close(resolve), disconnect(), server.closeAllConnections())),
  });
}
