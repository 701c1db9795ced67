import { telegram } from "../../../channels/telegram/definition.ts";
import { describeContract } from "../../support/contract.ts";
import { startTelegramPeer } from "./telegram-peer.ts";

describeContract("Telegram", { definition: telegram, startPeer: startTelegramPeer });
