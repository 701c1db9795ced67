// A fake Telegram Bot API server, with message injection and fault injection.
import { createBot } from "./fake-telegram/bot.ts";
import { ApiError } from "./fake-telegram/errors.ts";
import { readParams } from "./fake-telegram/params.ts";
import { trafficOf } from "./fake-telegram/traffic.ts";
import { sendJson, serve } from "./http.ts";

export const BOT = { id: 7000001, is_bot: true, first_name: "Rig Bot", username: "rig_bot" };
export const TOKEN = `${BOT.id}:rig-fake-token-for-loopback-only-00000`;
export const user = (id, name = `User${id}`) => ({ id, is_bot: false, first_name: name, username: name.toLowerCase() });

/** As on Telegram, a token starts with its bot's ID. */
function identityOf(token) {
  const id = Number.parseInt(token);
  return id === BOT.id ? BOT : { id, is_bot: true, first_name: `Bot ${id}`, username: `b${id}_bot` };
}

function sendError(response, { code, message, parameters }) {
  const headers = code === 429 ? { "retry-after": parameters.retry_after } : {};
  sendJson(response, code, { ok: false, error_code: code, description: message, parameters }, headers);
}

/**
 * Resolves to the controls of the bot with `token` (see fake-telegram/bot.ts).
 * `addBot(token)` returns those of one more bot at the same URL.
 */
export async function startTelegram({ token = TOKEN, port } = {}) {
  const bots = new Map();
  const calls = []; // every request, to any bot: { at, token, method, params, status, result, port }

  async function answer(bot, call, response) {
    try {
      if (!bot) throw new ApiError(401, "Unauthorized");
      const result = await bot.perform(call, response);
      Object.assign(call, { status: result === undefined ? "hung" : 200, result });
      if (result !== undefined) sendJson(response, 200, { ok: true, result });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      Object.assign(call, { status: error.code, error: error.message });
      sendError(response, error);
    }
  }

  const server = await serve((request, response, body) => {
    const url = new URL(request.url, "http://127.0.0.1");
    const [, isFile, token, name = ""] = /^(\/file)?\/bot([^/]+)\/(.+)$/.exec(decodeURIComponent(url.pathname)) ?? [];
    const bot = bots.get(token);
    if (isFile) {
      const data = bot?.readFile(name);
      return data ? response.end(data) : sendError(response, new ApiError(404, "Not Found"));
    }
    const method = bot?.methodNamed(name) ?? name;
    const params = readParams(request, url, body);
    calls.push({ at: performance.now(), token, method, params, port: request.socket.remotePort });
    return answer(bot, calls.at(-1), response);
  }, port);

  function addBot(token) {
    bots.set(token, createBot(identityOf(token)));
    const callsOf = (method) => calls.filter((call) => call.token === token && call.method === method);
    return { ...bots.get(token).controls, token, url: server.url, callsOf };
  }

  return { ...addBot(token), close: server.close, calls, addBot, traffic: () => trafficOf(calls) };
}
