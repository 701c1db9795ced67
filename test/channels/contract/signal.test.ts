import { signal } from "../../../channels/signal/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { ANA, BOT, failedSend, startSignal, target } from "../../support/peers/signal.ts";

const FAILURES = {
  "external-native": [failedSend(-5, "RATE_LIMIT_FAILURE", 1), 1000, failedSend(-1, "UNREGISTERED_FAILURE")],
  container: [{ status: 429, error: "Too many requests" }, 0, { status: 400, error: "Unregistered user" }],
};

for (const [kind, [limit, waitMs, refusal]] of Object.entries(FAILURES)) {
  describeContract(`Signal, ${kind}`, {
    definition: signal,
    losesOnCrash: "signal-cli acknowledges a message before it passes it on",
    cannot: { buttons: "Signal has no buttons", commandMenu: "Signal has no menu of commands" },
    unpublished: "signal-cli generates its JSON schemas when it is built, and no package holds them",
    async startPeer() {
      const server = await startSignal(kind);
      // The time of the person's last message, and of its latest edit.
      let [last, revision] = [];
      const write = (text, fields) => (last = revision = server.write(text, fields));
      const sendFile = (...file) => write(null, { attachments: [server.upload(...file)] });
      const isAboutLast = ({ targetTimestamp, timestamp }) => Number(targetTimestamp ?? timestamp) === last;
      return {
        settings: server.settings,
        badCredentials: { account: "+15559999999" },
        write,
        replies: () => server.sent.map(({ message }) => message),
        redeliver: () => server.emit(server.last),
        disconnect: server.disconnect,
        limitNextSend: () => (server.failures.push(limit), waitMs),
        refuseNextSend: () => server.failures.push(refusal),
        sendPhoto: (png) => sendFile(png, "image/png"),
        sendVoice: (audio) => sendFile(audio, "audio/aac"),
        sendDocument: (pdf, name) => sendFile(pdf, "application/pdf", name),
        quote: (text) =>
          write(text, {
            quote: {
              id: last,
              authorNumber: ANA.number,
              authorUuid: ANA.uuid,
              text: null,
              attachments: [{ contentType: "image/png", thumbnail: server.upload("small", "image/jpeg") }],
            },
          }),
        pictures: () =>
          server.sent
            .flatMap((sent) => sent.attachments ?? sent.base64_attachments ?? [])
            .map((uri) => Buffer.from(uri.split(",")[1], "base64")),
        edit: (text) => (revision = server.edit(revision, text)),
        delete: () => server.write(null, { remoteDelete: { timestamp: revision } }),
        react: () =>
          server.write(null, { reaction: { emoji: "👍", ...target(BOT, server.lastSentAt), isRemove: false } }),
        reactions() {
          const { emoji, reaction = emoji, remove = true } = server.reactions.findLast(isAboutLast) ?? {};
          return remove ? [] : [reaction];
        },
        isRead: () => server.receipts.some(isAboutLast),
        close: server.close,
      };
    },
  });
}
