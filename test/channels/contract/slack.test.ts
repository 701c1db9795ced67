import { slack } from "../../../channels/slack/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { ANA, buttonsOf, escaped, startSlack, unescaped } from "../../support/peers/slack.ts";

const EMOJI = { "-1": "👎", "+1": "👍" };
const cannot = { readReceipt: "Slack shows nobody whether a message has been read" };

async function startPeer(options, badCredentials) {
  const api = await startSlack(options);
  const share = (file) => api.dm(ANA, "", { subtype: "file_share", files: [file] });
  const offer = () => api.sent.findLast((message) => buttonsOf(message).length > 0);
  return {
    settings: api.settings,
    badCredentials,
    write: (text) => api.dm(ANA, escaped(text)),
    replies: () => api.sent.map(({ text }) => unescaped(text)),
    redeliver: () => api.events.deliver(api.inbound.at(-1)),
    disconnect: api.events.cut,
    limitNextSend() {
      api.fail("chat.postMessage", { status: 429, headers: { "retry-after": "1" } });
      return 1000;
    },
    refuseNextSend: () => api.fail("chat.postMessage", { answer: { error: "is_archived" } }),
    sendPhoto: (png) => share(api.file("photo.png", "image/png", png)),
    sendVoice: (audio) => share({ ...api.file("audio_message.mp4", "video/mp4", audio), subtype: "slack_audio" }),
    sendDocument: (pdf, name) => share(api.file(name, "application/pdf", pdf)),
    quote: (text) => api.dm(ANA, escaped(text), { thread_ts: api.inbound.at(-1).ts }),
    pictures: () => api.sent.flatMap(({ file }) => (file ? [file] : [])),
    edit: (text) => api.edit(api.inbound.at(-1), escaped(text)),
    delete: () => api.remove(api.inbound.at(-1)),
    react: () => api.react(api.shown(api.sent.at(-1)), ANA, "+1"),
    reactions: () => api.reactionsTo(api.inbound.at(-1)).map((name) => EMOJI[name]),
    buttons: () => buttonsOf(offer()).map(({ text }) => text.text),
    press: (label) =>
      api.press(
        offer(),
        ANA,
        buttonsOf(offer()).find(({ text }) => text.text === label),
      ),
    command: (name) => api.command("D0ANA", ANA, "/chartroom", name),
    traffic: api.traffic,
    close: api.close,
  };
}

describeContract("Slack in Socket Mode", {
  definition: slack,
  startPeer: () => startPeer({}, { appToken: "xapp-not-the-token" }),
  cannot,
});

describeContract("Slack over HTTP", {
  definition: slack,
  startPeer: ({ gatewayUrl }) =>
    startPeer({ requestUrl: () => `${gatewayUrl()}/slack/events` }, { botToken: "xoxb-not-the-token" }),
  cannot: { ...cannot, reconnect: "events come as requests, so there is no connection to break" },
});
