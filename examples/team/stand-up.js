/**
 * Answers in one topic itself, so that no model is asked.
 * @param {{ room: string, topic: string }} options
 * @returns {import("chartroom").Plugin}
 */
export default ({ room, topic }) => ({
  owners: [
    {
      id: "stand-up",
      claims: ({ channel, peer, threadId }) => channel === "telegram" && peer.id === room && threadId === topic,
      reply({ text }) {
        const missing = ["done", "next"].filter((heading) => !text.toLowerCase().includes(`${heading}:`));
        return missing.length === 0 ? "Thanks!" : `Please add ${missing.map((word) => `"${word}:"`).join(" and ")}.`;
      },
    },
  ],
});
