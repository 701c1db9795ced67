import type { Approval, Rejection, Revocation } from "./protocol.ts";

// What the console and the CLI say of a decision about pairing.

export interface Told {
  text: string;
  /** What did not go as the operator would expect. */
  warning?: string;
}

export const inOneLine = ({ text, warning }: Told): string => (warning ? `${text} ${warning}` : text);

const sentences = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(" ");

/** The isolates keep a name in another direction from reordering the sentence. */
export const who = ({ senderId, senderName }: Pick<Approval, "senderId" | "senderName">): string =>
  senderName ? `\u2068${senderName}\u2069 (${senderId})` : senderId;

export function approvalInWords(approval: Approval): Told {
  const { channel, accountId, owner, notified, notifyError, warning } = approval;
  return {
    text: sentences(
      `Approved ${who(approval)} on ${channel} account "${accountId}".`,
      owner && "There was no owner, so they are now one.",
      notified === "sent" && "They have been told.",
    ),
    warning: sentences(
      warning,
      notified === "queued" && "They will be told once the gateway is running and the channel answers.",
      notified === "failed" && `They could not be told: ${notifyError}.`,
    ),
  };
}

export function rejectionInWords(rejection: Rejection): Told {
  const { channel, accountId } = rejection;
  const rejected = `Rejected ${who(rejection)} on ${channel} account "${accountId}".`;
  return { text: `${rejected} They are not told, and get no new code for a day.` };
}

export function revocationInWords(revocation: Revocation): Told {
  const { channel, accountIds, wasOwner, lacksOwner, warning } = revocation;
  const accounts = accountIds.map((id) => `"${id}"`).join(" and ");
  return {
    text: sentences(
      `${who(revocation)} is no longer approved on ${channel} account ${accounts}.`,
      wasOwner && "They are no longer an owner.",
      wasOwner && lacksOwner && "The next person that you approve becomes the owner.",
    ),
    warning,
  };
}
