import { telegram } from "../../../channels/telegram/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { startTelegramPeer } from "./telegram-peer.ts";

describeContract("Telegram", {
  definition: telegram,
  startPeer: startTelegramPeer,
  cannot: {
    deletion: "Telegram tells a bot of deletions only in business chats",
    readReceipt: "a bot can mark a message as read only in business chats",
  },
});
