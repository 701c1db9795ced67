import { setTimeout as sleep } from "node:timers/promises";
import { medians, print } from "../rig/figures.ts";
import { withRig } from "../rig/rig.ts";
import { seedSessions, seedTranscript } from "./seed.ts";

/** Seeds a large and a small store once, and measures them in turn. */
function compare(title, [large, small], { config, seed, repeats, measure }) {
  return withRig("chartroom", { config }, (first) =>
    withRig("chartroom", { config }, async (second) => {
      await seed(first, large);
      await seed(second, small);
      const [ofLarge, ofSmall] = await medians([first, second], repeats, (rig) =>
        measure(rig).finally(() => rig.gateway.stop()),
      );
      print(
        title,
        { [`${large.toLocaleString("en")} stored`]: ofLarge, [`${small.toLocaleString("en")} stored`]: ofSmall },
        { ratio: true },
      );
    }),
  );
}

export const sessions = ({ repeats, quick }) =>
  compare("Stored sessions", [quick ? 50_000 : 1_000_000, 1000], {
    seed: seedSessions,
    repeats,
    async measure(rig) {
      const startMs = await rig.startUp();
      await sleep(quick ? 1000 : 15_000);
      const { rssMb } = rig.gateway.usage();
      const { p50 } = await rig.latency(quick ? 20 : 60, undefined, 100);
      return { "start to first reply, ms": startMs, "idle RSS, MB": rssMb, "message to reply p50, ms": p50 };
    },
  });

export const transcript = ({ repeats }) =>
  compare("Messages in one session, with a window of 20 turns", [100_000, 100], {
    config: { telegram: { dmHistoryLimit: 20 }, messages: { inbound: { maxPerMinute: 0 } } },
    seed: seedTranscript,
    repeats,
    async measure(rig) {
      await rig.startUp();
      const { p50, cpuMs } = await rig.latency(220, [1], 20);
      const shown = rig.model.requests.slice(-220).reduce((sum, { body }) => sum + body.messages.length, 0) / 220;
      return { "message to reply p50, ms": p50, "CPU per turn, ms": cpuMs, "messages in a prompt": shown };
    },
  });
