/** A slash command is answered with an ordinary message, which outlives a restart. */
export const PUBLIC_ANSWERS = {
  key: "slashCommand.ephemeral",
  values: [true],
  actsAs: false,
  effect: "everyone in the chat sees the answer to a slash command",
};
