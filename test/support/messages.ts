let serial = 0;

const base = (text) => ({ channel: "telegram", accountId: "default", id: `m${++serial}`, Body: text });

/** A direct message from `senderId`. */
export const dm = (senderId, text, fields = {}) => ({
  ...base(text),
  peer: { kind: "direct", id: senderId },
  sender: { id: senderId },
  ...fields,
});

/** A room's message. On Discord and Slack a `group` would be a group DM. `sender` is an ID or a whole sender. */
export const inRoom = (roomId, sender, text, fields = {}) => ({
  ...base(text),
  peer: { kind: ["discord", "slack"].includes(fields.channel) ? "channel" : "group", id: roomId },
  sender: typeof sender === "string" ? { id: sender } : sender,
  ...fields,
});
