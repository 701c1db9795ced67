import { startTelegram, user } from "../../support/fake-telegram.ts";

export async function startTelegramPeer() {
  const server = await startTelegram();
  const person = user(55);
  const theirs = () => server.inbound.at(-1).message;
  const withButtons = () => server.sent.findLast(({ buttons }) => buttons.length > 0);
  return {
    settings: { botToken: server.token, apiRoot: server.url },
    badCredentials: { botToken: "7000001:not-the-token" },
    write: (text) => server.dm(person, text),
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

    sendPhoto: (png) => server.dm(person, "", server.photo(png)),
    sendVoice: (audio) => server.dm(person, "", server.voice(audio)),
    sendDocument: (pdf, name) => server.dm(person, "", server.document(pdf, name, "application/pdf")),
    quote: (text) => server.dm(person, text, { replyTo: theirs() }),
    pictures: () => server.sent.flatMap(({ file }) => (file?.field === "photo" ? [file.data] : [])),
    edit: (text) => server.edit(theirs(), text),
    react: () => server.react(person, server.sent.at(-1).message, ["👍"]),
    reactions: () => server.reactionsTo(theirs()),
    buttons: () => withButtons().buttons.map(({ text }) => text),
    press(label) {
      const { message, buttons } = withButtons();
      server.press(person, message, buttons.find(({ text }) => text === label).callback_data);
    },
    command: (name) => server.dm(person, `/${name}`),
    traffic: server.traffic,
  };
}
