import { slack } from "../../../channels/slack/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { ANA, escaped, startSlack, unescaped } from "../../support/peers/slack.ts";

async function startPeer(options, badCredentials) {
  const api = await startSlack(options);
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
    close: api.close,
  };
}

describeContract("Slack in Socket Mode", {
  definition: slack,
  startPeer: () => startPeer({}, { appToken: "xapp-not-the-token" }),
});

describeContract("Slack over HTTP", {
  definition: slack,
  startPeer: ({ gatewayUrl }) =>
    startPeer({ requestUrl: () => `${gatewayUrl()}/slack/events` }, { botToken: "xoxb-not-the-token" }),
  cannot: { reconnect: "events come as requests, so there is no connection to break" },
});
