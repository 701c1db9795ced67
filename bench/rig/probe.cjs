// Loaded into a gateway with --require, for what procfs cannot tell. Each question starts the delay's count afresh.
const delay = require("node:perf_hooks").monitorEventLoopDelay({ resolution: 1 });
delay.enable();

process.on("message", ({ collect }) => {
  const delayP99Ms = delay.percentile(99) / 1e6;
  if (collect) globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  // The collection is the probe's own pause.
  setTimeout(() => {
    delay.reset();
    process.send({ delayP99Ms, heapMb: (heapUsed + external) / 2 ** 20 });
  }, 5);
});
