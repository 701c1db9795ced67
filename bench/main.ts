// Usage: npm run bench -- [--repeats N] [--quick] [speed] [turn] [clients] [sessions] [transcript] [runs] [flood] [fairness] [backlog] [images] [approvals] [budgets] [schedules] [soak]
// [cluster] [shapes] [join] [failover] start Restate, which needs Linux namespaces, so they run only when named.
// OPENCLAW_BIN adds OpenClaw to `speed` and `turn`, on the Node that OPENCLAW_NODE names.
// BENCH_PROFILE=DIR writes CPU profiles, and BENCH_LOG=1 shows the logs.
import { availableParallelism, cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { clients } from "./clients/main.ts";
import { ON_RESTATE } from "./cluster/launch.ts";
import { approvals } from "./growth/approvals.ts";
import { budgets } from "./growth/budgets.ts";
import { backlog, fairness } from "./growth/fairness.ts";
import { images } from "./growth/images.ts";
import { flood, runs, soak } from "./growth/load.ts";
import { schedules } from "./growth/schedules.ts";
import { sessions, transcript } from "./growth/stored.ts";
import { speed, turn } from "./speed.ts";

const USUAL = {
  speed,
  turn,
  clients,
  sessions,
  transcript,
  runs,
  flood,
  fairness,
  backlog,
  images,
  approvals,
  budgets,
  schedules,
  soak,
};
const BENCHMARKS = { ...USUAL, ...ON_RESTATE };
const options = { repeats: { type: "string", default: "3" }, quick: { type: "boolean", default: false } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const names = positionals.length > 0 ? positionals : Object.keys(USUAL);
const unknown = names.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". They are: ${Object.keys(BENCHMARKS).join(", ")}.`);

console.log(
  `Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0].model}, load ${loadavg()[0]}`,
);
for (const name of names) await BENCHMARKS[name]({ repeats: Number(values.repeats), quick: values.quick });
