import { discord } from "../../../channels/discord/definition.ts";
import { slack } from "../../../channels/slack/definition.ts";
import { telegram } from "../../../channels/telegram/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { NO_FAULTS, NO_REDELIVERY, startCrabline } from "../../support/peers/crabline.ts";
import { signedRequest } from "../../support/peers/slack-events.ts";
import { escaped, unescaped } from "../../support/peers/slack.ts";

const bodiesOf = (crabline, path) =>
  crabline.recorded().flatMap((call) => (call.method === "POST" && path.test(call.path) ? [call.body] : []));

describeContract("Telegram against Crabline", {
  definition: telegram,
  cannot: {
    ...NO_FAULTS,
    ...NO_REDELIVERY,
    badCredentials: "unlike Telegram, Crabline does not refuse a token in JSON",
    ...Object.fromEntries(
      ["photo", "voice", "document", "quote", "picture", "edit", "reaction", "react", "buttons"].map((id) => [
        id,
        "this peer stages only text through Crabline",
      ]),
    ),
    deletion: "Telegram tells a bot of deletions only in business chats",
    readReceipt: "a bot can mark a message as read only in business chats",
  },
  unpublished: "Crabline's payloads are its own, and the types are checked with our stand-in",
  async startPeer() {
    const crabline = await startCrabline("telegram");
    const { botToken, endpoints } = crabline.manifest;
    return {
      settings: { botToken, apiRoot: endpoints.apiRoot },
      write: (text) => crabline.inject({ chatId: "100001", fromId: 100_001, text }),
      command: (name) => crabline.inject({ chatId: "100001", fromId: 100_001, text: `/${name}` }),
      replies: () => bodiesOf(crabline, /sendMessage$/).map(({ text }) => text),
      close: crabline.close,
    };
  },
});

describeContract("Discord against Crabline", {
  definition: discord,
  cannot: {
    ...NO_FAULTS,
    ...NO_REDELIVERY,
    ...Object.fromEntries(
      ["photo", "voice", "document", "quote", "edit", "deletion", "reaction", "buttons", "commandMenu"].map((id) => [
        id,
        "the person of this peer can only write text",
      ]),
    ),
    readReceipt: "Discord has no read receipts",
  },
  unpublished: "Crabline does not record its answers, so the types are checked with our own stand-in",
  losesOnCrash: "Crabline replays no events, so it refuses the resume",
  async startPeer() {
    const crabline = await startCrabline("discord");
    const { botToken, endpoints } = crabline.manifest;
    const channelId = "135000000000000070";
    const asBot = { headers: { authorization: `Bot ${botToken}` } };
    const history = async () =>
      (await fetch(`${new URL(endpoints.apiRoot).origin}/api/v10/channels/${channelId}/messages`, asBot)).json();
    return {
      settings: { token: botToken, apiRoot: new URL(endpoints.apiRoot).origin },
      badCredentials: { token: "not.the.token" },
      write: (content) => crabline.inject({ channelId, senderId: "135000000000000071", content }),
      replies: () => bodiesOf(crabline, /\/messages$/).map(({ content }) => content),
      async pictures() {
        const files = (await history()).flatMap(({ attachments }) => attachments);
        return Promise.all(files.map(async ({ url }) => (await fetch(url)).arrayBuffer()));
      },
      reactions: async () =>
        (await history()).find(({ author }) => !author.bot)?.reactions.map(({ emoji }) => emoji.name) ?? [],
      close: crabline.close,
    };
  },
});

// Crabline's command line takes no URL to deliver to, so the test posts the events that Crabline makes.
describeContract("Slack over HTTP against Crabline", {
  definition: slack,
  cannot: {
    ...NO_FAULTS,
    ...Object.fromEntries(
      "photo voice document quote picture edit deletion reaction react buttons commandMenu"
        .split(" ")
        .map((id) => [id, "this peer stages only text through Crabline"]),
    ),
    readReceipt: "Slack shows nobody whether a message has been read",
    crash: "Crabline does not deliver these events itself, so it cannot try again",
  },
  unpublished: "Crabline's payloads are its own, and our requests are checked beside our stand-in",
  async startPeer({ gatewayUrl }) {
    const crabline = await startCrabline("slack");
    const { botToken, signingSecret, endpoints } = crabline.manifest;
    let last;
    const deliver = () => fetch(`${gatewayUrl()}/slack/events`, signedRequest(signingSecret, JSON.stringify(last)));
    return {
      settings: { mode: "http", botToken, signingSecret, apiRoot: endpoints.apiRoot },
      badCredentials: { botToken: "xoxb-not-the-token" },
      async write(text) {
        last = (await crabline.inject({ channel: "D1234567890", user: "U1234567890", text: escaped(text) })).event;
        await deliver();
      },
      redeliver: deliver,
      replies: () => bodiesOf(crabline, /chat\.postMessage$/).map(({ text }) => unescaped(text)),
      close: crabline.close,
    };
  },
});
