// Discord's gateway v10: sessions that outlive a connection, and replay from the sequence that a resume names.
import { once } from "node:events";
import { WebSocketServer } from "ws";

const MESSAGE_CONTENT = 1 << 15;
const [GUILD_REACTIONS, DIRECT_REACTIONS] = [1 << 10, 1 << 13];

const pascalCase = (name) => name.toLowerCase().replace(/(?:^|_)(.)/g, (_, first) => first.toUpperCase());

export async function startDiscordGateway({
  token,
  me,
  applicationId,
  record,
  heartbeatMs = 41_250,
  allowsContent = true,
}) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const url = `ws://127.0.0.1:${server.address().port}`;
  const frames = []; // all that the bot sent, each with the `path` that it had connected to
  const gateway = { url, frames, resumeUrl: `${url}/resume`, acksHeartbeats: true };
  let session;
  let sessions = 0;

  const send = (socket, payload) => socket?.send(JSON.stringify(payload));

  function dispatch(t, d) {
    if (!session) return;
    if (t.startsWith("MESSAGE_REACTION") && !(session.intents & (d.guild_id ? GUILD_REACTIONS : DIRECT_REACTIONS)))
      return;
    const event = { op: 0, t, s: session.events.length + 1, d };
    if (t !== "RESUMED") record(`Gateway${pascalCase(t)}Dispatch`, event);
    session.events.push(event);
    send(session.socket, event);
  }

  function identify(socket, d) {
    if (d.token !== token) return socket.close(4004, "Authentication failed.");
    if (d.intents & MESSAGE_CONTENT && !allowsContent) return socket.close(4014, "Disallowed intent(s).");
    session = { id: `session-${++sessions}`, socket, events: [], intents: d.intents };
    const application = { id: applicationId, flags: 524_288, flags_new: "524288" };
    dispatch("READY", {
      v: 10,
      user: me,
      application,
      guilds: [],
      session_id: session.id,
      resume_gateway_url: gateway.resumeUrl,
    });
  }

  function resume(socket, d) {
    if (d.token !== token || d.session_id !== session?.id) return send(socket, { op: 9, d: false });
    if (d.seq > session.events.length) return socket.close(4007, "Invalid seq.");
    session.socket = socket;
    for (const event of session.events.slice(d.seq)) if (event.t !== "RESUMED") send(socket, event);
    dispatch("RESUMED", {});
  }

  server.on("connection", (socket, request) => {
    socket.on("message", (data) => {
      const { op, d } = JSON.parse(data);
      // The published type of the intents is one flag, so a set of them is checked a flag at a time.
      const flags = Array.from({ length: 31 }, (_, bit) => 1 << bit).filter((flag) => op === 2 && d.intents & flag);
      for (const value of op === 2 ? flags.map((intents) => ({ ...d, intents })) : [d])
        record("GatewaySendPayload", { op, d: value });
      frames.push({ op, d, path: request.url.split("?")[0] });
      if (op === 1 && gateway.acksHeartbeats) send(socket, { op: 11 });
      if (op === 2) identify(socket, d);
      if (op === 6) resume(socket, d);
    });
    socket.on("close", (code) => {
      if (session?.socket !== socket) return;
      if (code === 1000 || code === 1001) session = undefined;
      else session.socket = undefined;
    });
    const hello = { op: 10, t: null, s: null, d: { heartbeat_interval: heartbeatMs } };
    record("GatewayHello", hello);
    send(socket, hello);
  });

  const cut = () => server.clients.forEach((socket) => socket.terminate());
  return Object.assign(gateway, {
    dispatch,
    cut,
    connections: () => server.clients.size,
    askToReconnect: () => send(session.socket, { op: 7, d: null }),
    expireSession: () => void (session = undefined),
    close() {
      cut();
      return new Promise((resolve) => server.close(resolve));
    },
  });
}
