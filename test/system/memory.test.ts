import { expect, it } from "vitest";
import { MAX_RESTING } from "../../machines/router.ts";
import { user } from "../support/fake-telegram.ts";
import { createEchoInstall, until } from "../support/process.ts";

const SESSIONS = 10_000;
const AT_ONCE = 100;
const REPORT_HEAP = `process.on("SIGUSR2", () => { gc(); gc(); console.log("heap", process.memoryUsage().heapUsed); })`;

it(
  `the heap returns near its baseline after each round of ${SESSIONS} new sessions`,
  { timeout: 20 * 60_000 },
  async () => {
    const rig = await createEchoInstall({ agents: { defaults: { model: "fake/echo", maxConcurrent: AT_ONCE } } });
    const { telegram, model } = rig;
    rig.wrapper.push(
      "env",
      `NODE_OPTIONS=--expose-gc --import=data:text/javascript,${encodeURIComponent(REPORT_HEAP)}`,
    );
    const gateway = await rig.gateway();

    async function heapAfter(sessions) {
      for (const total = telegram.inbound.length + sessions; telegram.inbound.length < total;) {
        for (let count = 0; count < AT_ONCE; count++) telegram.dm(user(telegram.inbound.length + 1), "hello");
        await until(() => telegram.sent.length >= telegram.inbound.length - AT_ONCE);
        model.requests.length = 0;
      }
      await until(() => telegram.sent.length === telegram.inbound.length);
      gateway.stdout = "";
      gateway.child.kill("SIGUSR2");
      return Number((await until(() => /heap (\d+)\n/.exec(gateway.stdout)))[1]) / 2 ** 20;
    }

    // The baseline includes the idle sessions that are kept awake, and the compiled code.
    const heaps = [await heapAfter(4 * MAX_RESTING), await heapAfter(SESSIONS), await heapAfter(SESSIONS)];
    console.info(`heap in MiB: ${heaps.map((heap) => heap.toFixed(1)).join(", ")}`);
    expect(Math.max(...heaps) - heaps[0]).toBeLessThan(8);
  },
);
