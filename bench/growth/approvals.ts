import { setTimeout as sleep } from "node:timers/promises";
import { newText } from "../../test/support/fake-model.ts";
import { medians, print, range, waitFor } from "../rig/figures.ts";
import { GATEWAY_TOKEN } from "../rig/config.ts";
import { withRig } from "../rig/rig.ts";

const AT_ONCE = 200;
const CALL = {
  toolCalls: [{ name: "message", args: { action: "send", target: "7", message: "An order is ready. ".repeat(5) } }],
};

const config = (ask) => ({
  tools: { allow: ["message"], ask },
  guests: { messageOtherChats: true },
  commands: { ownerAllowFrom: ["telegram:7"] },
  messages: { inbound: { debounceMs: 0, maxPerMinute: 0 } },
});

async function countWaiting({ gateway }) {
  const headers = { authorization: `Bearer ${GATEWAY_TOKEN}` };
  return (await (await fetch(`${gateway.url()}/api/approvals?limit=10000`, { headers })).json()).approvals.length;
}

/** Each chat's run calls a tool. Either way that makes two sends: one to the chat, and one to the owner. */
async function fill(rig, count) {
  const { telegram, model } = rig;
  // A bot can write only to someone who has written to it.
  await rig.turn(7);
  model.script = (body) => (newText(body) === "ping" && body.messages.length <= 2 ? CALL : "pong");
  for (const first of range(count / AT_ONCE).map((round) => 100_000 + round * AT_ONCE)) {
    const seen = telegram.sent.length;
    await rig.burst(
      range(AT_ONCE).map((index) => first + index),
      1,
    );
    await waitFor("the owner's messages", () => telegram.sent.length >= seen + 2 * AT_ONCE);
  }
  model.script = () => "pong";
}

async function speedOf(rig, quick) {
  const { p50, p99 } = await rig.latency(quick ? 20 : 100, undefined, 100);
  const { cpuMs } = await rig.burst(
    range(AT_ONCE).map((index) => 1000 + index),
    5,
  );
  return { "message to reply p50, ms": p50, "message to reply p99, ms": p99, "CPU per turn, 200 chats, ms": cpuMs };
}

/** Past the minute for which a resting session keeps its actor. */
async function memoryOf({ gateway }, idleMs) {
  await sleep(idleMs);
  const { heapMb } = await gateway.probe();
  await sleep(1000);
  return { "heap, MB": heapMb, "RSS, MB": gateway.usage().rssMb };
}

/** The baseline has as many sessions, messages and sends, but its calls were allowed and its runs have ended. */
export function approvals({ repeats, quick }) {
  const count = quick ? 2000 : 10_000;
  return withRig("chartroom", { config: config(["message"]), probed: true }, (waiting) =>
    withRig("chartroom", { config: config([]), probed: true }, async (ended) => {
      const rigs = [waiting, ended];
      const columns = ([first, second]) => ({
        [`${count.toLocaleString("en")} waiting`]: first,
        "none waiting": second,
      });
      for (const rig of rigs) {
        await rig.startUp();
        await fill(rig, count);
      }
      const memory = await Promise.all(rigs.map((rig) => memoryOf(rig, quick ? 5000 : 65_000)));
      const speed = await medians(rigs, repeats, (rig) => speedOf(rig, quick));
      const counts = await Promise.all(rigs.map(countWaiting));
      if (counts[0] !== count || counts[1] !== 0) throw new Error(`${counts.join(" and ")} approvals wait`);
      print("Approvals, in the gateway that asked", columns(memory.map((one, at) => ({ ...one, ...speed[at] }))), {
        ratio: true,
      });

      for (const { gateway } of rigs) await gateway.stop();
      const restarted = await medians(rigs, repeats, async (rig) => {
        const startMs = await rig.startUp();
        const figures = {
          "start to first reply, ms": startMs,
          ...(await memoryOf(rig, quick ? 1000 : 15_000)),
          ...(await speedOf(rig, quick)),
        };
        await rig.gateway.stop();
        return figures;
      });
      print("Approvals, after a restart", columns(restarted), { ratio: true });
    }),
  );
}
