import type { messagingApi } from "@line/bot-sdk";
import type { Button } from "../../machines/chunk.ts";
import type { Press } from "../../machines/message.ts";
import { isSecret } from "../shared/secret.ts";
import type { Signer } from "./signer.ts";

/** What a notification and the list of chats show. */
const ALT_TEXT = /^.{0,200}/su;

interface Offer {
  chat: string;
  /** Stands for the message, which has no ID until it is sent. */
  messageId: string;
  text: string;
  buttons: readonly Button[];
}

/**
 * A Flex Message, since quick replies show only on phones, and go with the next message in the chat. A press brings
 * nothing but its data, which passes through the client, so that holds the label too and is signed.
 */
export function buttonsMessage({ chat, messageId, text, buttons }: Offer, sign: Signer): messagingApi.FlexMessage {
  const contents = buttons.map(({ label, value }): messagingApi.FlexButton => {
    const fields = [messageId, value, label].join("\n");
    const data = `${sign("button", chat, fields)}\n${fields}`;
    const action = { type: "postback", label, displayText: label, data } as const;
    return { type: "button", style: "secondary", height: "sm", adjustMode: "shrink-to-fit", action };
  });
  return {
    type: "flex",
    altText: ALT_TEXT.exec(text.trim())?.[0] ?? "",
    contents: { type: "bubble", body: { type: "box", layout: "vertical", spacing: "sm", contents } },
  };
}

/** The button that a postback's data names, if this account sent it to this chat. */
export function readPress(
  data: string,
  chat: string,
  sign: Signer,
): Pick<Press, "messageId" | "value" | "label"> | undefined {
  const [signature, ...fields] = data.split("\n");
  if (!isSecret(signature, sign("button", chat, fields.join("\n")))) return undefined;
  const [messageId = "", value = "", ...label] = fields;
  return { messageId, value, label: label.join("\n") };
}
