import { aesDecryptGCM, hkdf, proto } from "baileys";
import type { Sender } from "../../machines/message.ts";
import { contentOf } from "./content.ts";

/** Newer clients encrypt an edit under a secret that came with the original, and Baileys does not open that. */
export function unsealEdit(
  { encPayload, encIv, targetMessageKey }: proto.Message.ISecretEncryptedMessage,
  secret: Uint8Array,
  editor: Sender,
): proto.IMessage | undefined {
  if (!encPayload || !encIv) return undefined;
  // The key depends on whether the phone went by its number or its hidden ID.
  for (const jid of [editor.id, ...(editor.aliases ?? [])].filter((id) => id.includes("@"))) {
    try {
      const editKey = hkdf(secret, 32, { info: `${targetMessageKey?.id}${jid}${jid}Message Edit` });
      const opened = proto.Message.decode(aesDecryptGCM(encPayload, editKey, encIv, new Uint8Array()));
      return contentOf(opened)?.protocolMessage?.editedMessage ?? opened;
    } catch {
      continue;
    }
  }
  return undefined;
}
