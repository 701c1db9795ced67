import { fork } from "node:child_process";
import { once } from "node:events";
import { usageOf } from "../../rig/target.ts";
import { withNetwork } from "./network.ts";
import { withRestate } from "./restate.ts";

async function withProcess(settings, body) {
  const child = fork("scripts/run.mjs", ["bench/cluster/bare/main.ts", JSON.stringify(settings)], {
    env: { PATH: process.env.PATH, RESTATE_LOGGING: "ERROR" },
  });
  const ended = once(child, "exit");
  async function answer() {
    const [word] = await Promise.race([once(child, "message"), ended]);
    if (word !== "done") throw new Error(`The process for "${settings.shape}" ended.`);
  }
  try {
    await answer();
    return await body({ play: (chats) => (child.send(chats), answer()), cpuMs: () => [usageOf(child.pid).cpuMs] });
  } finally {
    child.kill("SIGKILL");
    await ended;
  }
}

/** A shape of bare traffic as a subject. It has a process of its own, so that no shape warms another's JIT. */
export function bare(shape, wiring = "direct") {
  return (body) =>
    withRestate({ streams: null }, (restate) =>
      withNetwork(restate, { wiring }, ({ blocks: [block], bytes }) =>
        withProcess({ ...block, shape }, (subject) => body({ ...subject, restate, bytes })),
      ),
    );
}
