// An IRC server for one client, after RFC 2812 and the IRCv3 texts on capabilities and SASL.
import { serveLines } from "./lines.ts";

export const ANA = "ana!~ana@people.example";

function parse(line) {
  const [head, ...trailing] = line.split(" :");
  const [command, ...params] = head.split(" ");
  return [command, trailing.length > 0 ? [...params, trailing.join(" :")] : params];
}

/** `accounts` maps NickServ's accounts to their passwords. Without it the network has no services. */
export async function startIrc({ password, sasl = false, accounts, takenNicks = [], roomKeys = {} } = {}) {
  const peer = {
    lines: [],
    said: [],
    joined: [],
    refusals: [],
    /** The numeric with which a room turns a join away. */
    closedRooms: {},
    takenNicks,
    nick: "*",
    account: undefined,
    isMute: false,
  };

  const server = await serveLines((socket) => {
    const state = { negotiating: false, registered: false };
    const write = (line) => socket.write(`${line}\r\n`);
    const numeric = (code, text) => write(`:irc.test ${code} ${state.registered ? peer.nick : "*"} ${text}`);
    const logIn = (account, given) => accounts[account] === given && (peer.account = account);

    function welcome() {
      if (state.registered || state.negotiating || !state.user || !state.nick) return;
      if (password !== state.password) return void (numeric(464, ":Password incorrect"), socket.end());
      state.registered = true;
      peer.nick = state.nick;
      numeric("001", ":Welcome");
      numeric("005", "CHANTYPES=#& STATUSMSG=@+ CASEMAPPING=rfc1459 :are supported");
      numeric(422, ":MOTD File is missing");
    }

    function nickServ(text) {
      if (!accounts) return numeric(401, "NickServ :No such nick");
      const [, account, given] = text.split(" ");
      const verdict = logIn(account, given) ? `You are now identified for ${account}.` : "Invalid password.";
      write(":NickServ!services@irc.test NOTICE bot :This nickname is registered. Please identify.");
      setTimeout(() => write(`:NickServ!services@irc.test NOTICE ${peer.nick} :${verdict}`), 30);
    }

    const commands = {
      CAP(verb, wanted) {
        state.negotiating = verb !== "END";
        if (verb === "LS") write(`:irc.test CAP * LS :batch message-tags${sasl ? " sasl=PLAIN" : ""}`);
        if (verb === "REQ") write(`:irc.test CAP * ACK :${wanted}`);
      },
      AUTHENTICATE(text) {
        if (text === "PLAIN") return write("AUTHENTICATE +");
        const [, account, given] = Buffer.from(text, "base64").toString().split("\0");
        if (!logIn(account, given)) return numeric(904, ":SASL authentication failed");
        numeric(900, `${state.nick}!u@h ${account} :You are now logged in`);
        numeric(903, ":SASL authentication successful");
      },
      PASS: (given) => (state.password = given),
      USER: (user) => (state.user = user),
      NICK(nick) {
        if (peer.takenNicks.includes(nick)) return numeric(433, `${nick} :Nickname is already in use`);
        state.nick = nick;
        if (!state.registered) return;
        write(`:${peer.nick}!u@h NICK ${nick}`);
        peer.nick = nick;
      },
      PING: (token) => peer.isMute || write(`:irc.test PONG irc.test :${token}`),
      JOIN(room, key) {
        if (roomKeys[room] !== key) return numeric(475, `${room} :Cannot join channel (+k)`);
        if (peer.closedRooms[room]) return numeric(peer.closedRooms[room], `${room} :Cannot join channel`);
        peer.joined.push({ room, account: peer.account });
        write(`:${peer.nick}!u@h JOIN :${room}`);
      },
      PRIVMSG(to, text) {
        if (to === "NickServ") return nickServ(text);
        const refusal = peer.refusals.shift();
        if (refusal) numeric(refusal, `${to} :Not now`);
        else peer.said.push({ to, text });
      },
    };
    return (line) => {
      peer.lines.push(line);
      const [command, params] = parse(line);
      commands[command]?.(...params);
      welcome();
    };
  });

  const write = (line) => server.sockets.forEach((socket) => socket.write(`${line}\r\n`));
  return Object.assign(peer, server, {
    settings: { host: "127.0.0.1", port: server.port, tls: false, nick: "bot", lineIntervalMs: 0 },
    write,
    say: (to, text, from = ANA) => write(`:${from} PRIVMSG ${to} :${text}`),
    texts: () => peer.said.map(({ text }) => text),
  });
}

const NO_FILES = "IRC carries only text";
const ONLY_A_DRAFT = "IRC has this only as a draft extension, which few servers and clients know";

/** Why IRC has none of the contract's capabilities. */
export const IRC_LACKS = {
  photo: NO_FILES,
  voice: NO_FILES,
  document: NO_FILES,
  quote: NO_FILES,
  picture: NO_FILES,
  edit: "an IRC line cannot be changed",
  deletion: ONLY_A_DRAFT,
  reaction: ONLY_A_DRAFT,
  react: ONLY_A_DRAFT,
  buttons: "IRC has no buttons, so they go as a numbered list",
  readReceipt: "IRC does not tell a sender what was read",
  commandMenu: "IRC has no menu",
};

export const IRC_UNPUBLISHED = "IRC is specified in prose only, so the adapter is run against ngIRCd instead";
