import { aesDecryptGCM, hkdf, proto, type WAMessage } from "baileys";
import type { Sender } from "../../machines/message.ts";
import { contentOf } from "./content.ts";

/** Newer clients encrypt an edit under a secret that came with the original, and Baileys does not open that. */
export function unsealEdit(
  { encPayload, encIv }: proto.Message.ISecretEncryptedMessage,
  { key, message }: WAMessage,
  editor: Sender,
): proto.IMessage | undefined {
  const secret = message?.messageContextInfo?.messageSecret ?? contentOf(message)?.messageContextInfo?.messageSecret;
  if (!secret?.length || !encPayload || !encIv) return undefined;
  // The key depends on whether the phone went by its number or its hidden ID.
  for (const jid of [editor.id, ...(editor.aliases ?? [])].filter((id) => id.includes("@"))) {
    try {
      const editKey = hkdf(secret, 32, { info: `${key.id}${jid}${jid}Message Edit` });
      const opened = proto.Message.decode(aesDecryptGCM(encPayload, editKey, encIv, new Uint8Array()));
      return contentOf(opened)?.protocolMessage?.editedMessage ?? opened;
    } catch {
      continue;
    }
  }
  return undefined;
}
