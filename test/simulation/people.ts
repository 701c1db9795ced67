const SECOND = 1000;
/** What a polite person waits at most: for a restart's connection, a debounce, the quiet window and a few model calls. */
const PATIENCE_MS = 20 * SECOND;
/** And for each other polite person who was waiting for the same agent when they wrote, one turn with the quiet window before it. */
const FOR_EACH_AHEAD_MS = 4 * SECOND;
/** After this long without a provider, they must have been told. */
const UNTOLD_MS = 60 * SECOND;

/** Polite people, who write once and wait. It judges by what reaches their chats, on a clock that stops with the gateway. */
export function createPeople(world, checks) {
  const waiting = new Map();
  let downMs = 0;
  let downSince;
  const upTime = () => (downSince ?? world.now()) - downMs;

  return {
    answered: 0,
    longestWaitMs: 0,

    gatewayDied: () => void (downSince ??= world.now()),
    gatewayStarted() {
      downMs += world.now() - (downSince ?? world.now());
      downSince = undefined;
    },

    isWaiting: (sender) => [...waiting.values()].some(({ message }) => message.sender.id === sender),

    /** `isDown()` says whether the provider that has to answer them is down. */
    wrote(message, isDown = () => false) {
      const ahead = [...waiting.values()].filter((other) => other.message.accountId === message.accountId);
      const allowedMs = PATIENCE_MS + FOR_EACH_AHEAD_MS * ahead.length;
      waiting.set(message.id, { message, isDown, allowedMs, wroteAt: upTime(), healthySince: upTime(), told: 0 });
    },

    heard({ to, content: { text } }) {
      for (const [id, person] of waiting) {
        if (person.message.peer.id !== to) continue;
        if (/will be late/.test(text) && ++person.told > 1) checks.violated("nobody is told twice that it is late", id);
        if (/went wrong|rate limit|too busy|cannot answer|took too long/.test(text))
          checks.violated("a polite sender is never given up", id);
        if (!text.split(/\W/).includes(id)) continue;
        waiting.delete(id);
        this.answered++;
        if (!person.metOutage) this.longestWaitMs = Math.max(this.longestWaitMs, upTime() - person.wroteAt);
      }
    },

    check() {
      for (const [id, person] of waiting) {
        if (person.isDown()) {
          // Its return shows at the next probe.
          Object.assign(person, { metOutage: true, healthySince: upTime() + 40 * SECOND });
          person.downSince ??= upTime();
          if (person.told === 0 && upTime() - person.downSince > UNTOLD_MS + person.allowedMs)
            checks.violated("whoever waits for a provider is told", id);
        } else if (upTime() - person.healthySince > person.allowedMs) {
          const { sender, peer } = person.message;
          checks.violated("a polite sender is answered in time", `${id} from ${sender.id} in ${peer.id}`);
        }
      }
    },
  };
}
