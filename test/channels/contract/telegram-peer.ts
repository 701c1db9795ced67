import { startTelegram, user } from "../../support/fake-telegram.ts";

export async function startTelegramPeer() {
  const server = await startTelegram();
  return {
    settings: { botToken: server.token, apiRoot: server.url },
    badCredentials: { botToken: "7000001:not-the-token" },
    write: (text) => server.dm(user(55), text),
    replies: () => server.sent.map(({ text }) => text),
    redeliver: () => server.redeliver(server.inbound.at(-1).update, { newId: true }),
    disconnect() {
      server.fail("getUpdates", { status: 502 });
      server.expirePoll();
    },
    limitNextSend() {
      server.fail("sendMessage", { status: 429, retryAfter: 1 });
      return 1000;
    },
    refuseNextSend: () =>
      server.fail("sendMessage", { status: 403, description: "Forbidden: bot was blocked by the user" }),
    close: server.close,
  };
}
