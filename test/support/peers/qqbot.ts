// QQ's bot platform, after its API documentation: the token endpoint, the HTTP API and the WebSocket.
import { once } from "node:events";
import { WebSocketServer } from "ws";
import { startJsonApi } from "./json-api.ts";

export const ANA = "E4F4AEA33253A2797FB897C50B81D7ED";
export const GROUP = "C9F778FE6ADF9D1D1DBE395BF744A33A";
export const BOT_ID = "6158788878435714165";
const REACTIONS = 1 << 10;
const ANSWERS = { users: 4, groups: 5 };

/** People can switch off the messages that answer none of theirs, and a bot has to be granted reactions. */
export async function startQq({ heartbeatMs = 45_000, takesUnasked = true, grantsReactions = true } = {}) {
  const credentials = { appId: "102000001", clientSecret: "qq-client-secret" };
  const [sent, answers, frames, refusals, uploads, files] = [[], [], [], [], [], new Map()];
  const sockets = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(sockets, "listening");
  let [serial, tokens, session, current, last] = [0, 1];
  const token = () => `qq-access-${tokens}`;
  const transmit = (frame) => current?.send(JSON.stringify(frame));

  function dispatch(t, d) {
    if (session) transmit(session.events[session.events.push({ op: 0, s: session.events.length + 1, t, d }) - 1]);
  }

  function logIn(socket, { op, d }) {
    if (d.token !== `QQBot ${token()}`) return socket.close(4004);
    if (op === 6 && d.session_id !== session?.id) return socket.send(JSON.stringify({ op: 9, d: false }));
    if (d.intents & REACTIONS && !grantsReactions) return socket.close(4014);
    current = socket;
    if (op === 6) {
      session.events.filter(({ s, t }) => s > d.seq && t !== "RESUMED").forEach(transmit);
      return dispatch("RESUMED", "");
    }
    session = { id: `session-${++serial}`, events: [] };
    dispatch("READY", { version: 1, session_id: session.id, user: { id: BOT_ID, username: "Bot", bot: true } });
  }

  sockets.on("connection", (socket) => {
    socket.on("error", () => {});
    socket.on("message", (data) => {
      const frame = JSON.parse(data);
      frames.push(frame);
      if (frame.op === 1) socket.send(JSON.stringify({ op: 11 }));
      else logIn(socket, frame);
    });
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: heartbeatMs } }));
  });

  function post(scene, chat, body) {
    if (refusals.length > 0 && body.msg_type !== 6) return refusals.shift();
    if (!body.msg_id && !takesUnasked) return [400, { code: 40_034_105, message: "主动消息失败, 无权限" }];
    const earlier = sent.filter(({ msg_id }) => msg_id && msg_id === body.msg_id);
    if (scene in ANSWERS && earlier.some(({ msg_seq = 1 }) => msg_seq === (body.msg_seq ?? 1))) {
      return [400, { code: 40_054_005, message: "消息被去重，请检查请求msgseq" }];
    }
    if (earlier.length >= ANSWERS[scene]) return [400, { code: 40_034_128, message: "被动回复时间或者次数超过限制" }];
    const id = `ROBOT1.0_sent${++serial}`;
    sent.push({ id, scene, chat, ...body, ...(body.media && { bytes: uploads.at(-1) }) });
    answers.push({
      id,
      ...(scene in ANSWERS
        ? { timestamp: 1, ext_info: { ref_idx: `REFIDX_${id}` } }
        : { timestamp: new Date().toISOString() }),
    });
    return [200, answers.at(-1)];
  }

  const api = await startJsonApi(async ({ line, headers, json, raw }) => {
    if (line === "POST /app/getAppAccessToken") {
      const isKnown = json.appId === credentials.appId && json.clientSecret === credentials.clientSecret;
      return [
        200,
        isKnown ? { access_token: token(), expires_in: "7200" } : { code: 100_016, message: "invalid appid or secret" },
      ];
    }
    if (files.has(line)) return [200, files.get(line)];
    if (headers.authorization !== `QQBot ${token()}`)
      return [401, { code: 11_244, message: "token not exist or expire" }];
    if (line === "GET /users/@me") return [200, { id: "1", username: "QQ Bot" }];
    if (line === "GET /gateway") return [200, { url: `ws://127.0.0.1:${sockets.address().port}` }];
    if (/^(?:PUT|DELETE) \/channels\/\d+\/messages\/\w+\/reactions\/[12]\/\d+$/.test(line))
      return [204, Buffer.alloc(0)];
    const [, scene, chat, what] =
      /^POST (?:\/v2)?\/(users|groups|channels)\/([^/]+)\/(messages|files)$/.exec(line) ?? [];
    if (what === "files") uploads.push(Buffer.from(json.file_data, "base64"));
    if (what === "files") return [200, { file_uuid: "1", file_info: `info-${json.file_type}`, ttl: 0 }];
    if (!what) return [404, { message: "no such route" }];
    return post(scene, chat, json ?? Object.fromEntries(await new Response(raw, { headers }).formData()));
  });

  /** Sends a message event, and returns its data. */
  function write(type, content, fields) {
    const id = `ROBOT1.0_${++serial}`;
    const index = type !== "AT_MESSAGE_CREATE" && { message_scene: { ext: [`msg_idx=REFIDX_${id}`] } };
    const data = { id, content, timestamp: new Date().toISOString(), ...index };
    last = [type, { ...data, ...fields }];
    dispatch(...last);
    return last[1];
  }

  return {
    ...api,
    sent,
    answers,
    frames,
    files,
    settings: { ...credentials, apiRoot: api.url, authRoot: api.url },
    texts: () => sent.filter(({ msg_type }) => msg_type !== 6).map((one) => one.markdown?.content ?? one.content),
    /** Puts a file where QQ would, and returns its address. */
    host(bytes) {
      files.set(`GET /download/${++serial}`, Buffer.from(bytes));
      return `${api.url}/download/${serial}`;
    },
    dispatch,
    transmit,
    dm: (text, fields) => write("C2C_MESSAGE_CREATE", text, { author: { user_openid: ANA }, ...fields }),
    inGroup: (text, { type = "GROUP_AT_MESSAGE_CREATE", ...fields } = {}) =>
      write(type, text, { author: { member_openid: ANA, username: "Ana" }, group_openid: GROUP, ...fields }),
    inChannel: (text, fields) =>
      write("AT_MESSAGE_CREATE", text, {
        author: { id: "1234", username: "Ana" },
        channel_id: "100010",
        guild_id: "187",
        ...fields,
      }),
    redeliver: () => dispatch(...last),
    /** Without a code, the connection just breaks. */
    disconnect: (code) => (code ? current.close(code) : current.terminate()),
    /** Typing goes to the same route, and is let through. */
    refuseNextMessage: (...answer) => void refusals.push(answer),
    forgetSession: () => void (session = undefined),
    withdrawToken: () => tokens++,
    async close() {
      for (const socket of sockets.clients) socket.terminate();
      sockets.close();
      await api.close();
    },
  };
}
