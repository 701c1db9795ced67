const MOST_REVISIONS = 3;

/**
 * People who edit and delete what they wrote: at once, while it runs, or long after. Returns what to call with each new
 * message. `post(event, chat)` hands an event to the platform, and `nextId()` gives an unused word.
 */
export function createEditors(world, checks, { post, nextId }) {
  function revise(message, chat, count) {
    const id = nextId();
    const about = { id, messageId: message.id, sentAt: world.now() };
    const { channel, accountId, peer, threadId, sender } = message;
    const isDeletion = world.random() < 0.25;
    const mentions = world.random() < 0.1 ? { bot: !message.mentions.bot } : message.mentions;
    const event = isDeletion
      ? { type: "deletion", channel, accountId, peer, threadId, sender, ...about }
      : { ...message, type: "edit", firstSentAt: message.sentAt, Body: id, mentions, ...about };
    checks.edits.made(event);
    post(event, chat);
    if (!isDeletion && count < MOST_REVISIONS) mayRevise({ ...message, mentions }, chat, count + 1);
  }

  function mayRevise(message, chat, count = 1) {
    if (message.Body !== message.id || world.random() > 0.35) return;
    const pauseMs = world.below(world.pick([20, 1000, 4000, 30_000]));
    world.after(pauseMs, () => world.hasFaults && revise(message, chat, count));
  }
  return mayRevise;
}
