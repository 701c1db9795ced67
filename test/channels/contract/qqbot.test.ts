import { qqbot } from "../../../channels/qqbot/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { startQq } from "../../support/peers/qqbot.ts";

const GUILDS_ONLY = "only guild channels have it. See test/channels/qqbot/guilds.test.ts";

describeContract("QQ", {
  definition: qqbot,
  unpublished: "Tencent's types cover guild channels only. See test/channels/qqbot/published-types.test.ts",
  cannot: {
    edit: "a QQ message cannot be edited",
    deletion: GUILDS_ONLY,
    reaction: GUILDS_ONLY,
    react: GUILDS_ONLY,
    buttons: "QQ shows buttons only under Markdown, which not every bot may send, so they go as a numbered list",
    readReceipt: "QQ gives a bot no way to mark a message as read",
    commandMenu: "QQ's command panel only types a command into the message box, and is set up on the Open Platform",
  },
  async startPeer() {
    const server = await startQq({ takesUnasked: false });
    let last;
    const attach = (attachment) => (last = server.dm("", { attachments: [attachment] }));
    return {
      settings: server.settings,
      badCredentials: { clientSecret: "not-the-secret" },
      write: server.dm,
      replies: server.texts,
      redeliver: server.redeliver,
      disconnect: server.disconnect,
      limitNextSend() {
        server.refuseNextMessage(400, { code: 22_009, message: "msg limit exceed" });
        return 0;
      },
      refuseNextSend: () => server.refuseNextMessage(400, { code: 40_054_013, message: "用户拒收消息" }),
      sendPhoto: (png) => attach({ content_type: "image/png", filename: "1.png", url: server.host(png) }),
      sendVoice: (wav) => attach({ content_type: "voice", url: server.host("SILK"), voice_wav_url: server.host(wav) }),
      sendDocument: (pdf, filename) => attach({ content_type: "file", filename, url: server.host(pdf) }),
      quote: (text) =>
        server.dm(text, {
          message_type: 103,
          msg_elements: [{ msg_idx: `REFIDX_${last.id}`, attachments: last.attachments }],
        }),
      pictures: () => server.sent.flatMap(({ bytes }) => (bytes ? [bytes] : [])),
      close: server.close,
    };
  },
});
