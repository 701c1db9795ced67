import { execFileSync } from "node:child_process";
import { AgentStore } from "../../storage/agent/store.ts";
import { GATEWAY_TOKEN } from "../rig/config.ts";
import { medians, now, print, range, sum } from "../rig/figures.ts";
import { withRig } from "../rig/rig.ts";

const CHATS = range(200).map((index) => 1000 + index);
const LIMITS = { tokensPerDay: 1e12, costPerDay: 1e9, costPerMonth: 1e9 };
const PRICED = { cost: { input: 3, output: 15 }, messages: { inbound: { debounceMs: 0, maxPerMinute: 0 } } };
const ALL_NINE = { ...PRICED, budgets: { sender: LIMITS, agent: LIMITS, total: LIMITS } };

/** Fills the last 30 days with this many calls, each by one of `senders`, which makes as many rows as can be. */
function seed({ stateDir }, { calls, senders }, agentId = "main") {
  const { db, usage } = new AgentStore(stateDir, agentId);
  const counts = { calls: 1, failed: 0, estimated: 0, unpriced: 0, output: 100, cacheRead: 0, cacheWrite: 0 };
  const days = range(30).map((ago) => new Date(Date.now() - ago * 86_400_000).toISOString().slice(0, 10));
  db.atomically(() => {
    for (let call = 0; call < calls; call++) {
      const [sender, input] = [call % senders, 1000 + ((call * 7919) % 5000)];
      const day = days[(sender + Math.floor(call / senders)) % days.length];
      usage.add({ day, model: "fake/echo", sender: `telegram:${1000 + sender}`, input, cost: input * 3e-6, ...counts });
    }
  });
  db.close();
}

const SUBJECTS = [
  ["nothing counted", "unmetered", PRICED],
  ["usage", "chartroom", PRICED],
  ["usage and nine budgets", "chartroom", ALL_NINE],
];
const ROUNDS = 12;

function withRigs([subject, ...others], body, rigs = []) {
  if (!subject) return body(rigs);
  const [, name, config] = subject;
  return withRig(name, { config }, (rig) => withRigs(others, body, [...rigs, rig]));
}

/** The machine's speed drifts by more than the difference, so the gateways take short turns. */
async function cpuPerTurn(rigs) {
  for (const rig of rigs) {
    seed(rig, { calls: 30 * CHATS.length, senders: CHATS.length });
    await rig.startUp();
    await rig.burst(CHATS, 10);
  }
  const times = rigs.map(() => 0);
  for (const round of range(ROUNDS))
    for (const at of range(rigs.length).map((index) => (index + round) % rigs.length))
      times[at] += (await rigs[at].burst(CHATS, 2)).cpuMs / ROUNDS;
  return times;
}

/** Two processes of one build differ too, so each repeat has new ones. */
async function compareCpu(repeats) {
  const runs = [];
  for (const _ of range(repeats)) runs.push(await withRigs(SUBJECTS, cpuPerTurn));
  const total = (at) => sum(runs.map((times) => times[at]));
  const figures = (at) => {
    const added = runs.map((times) => 100 * (times[at] / times[0] - 1));
    return {
      "CPU per turn, 200 chats, ms": total(at) / repeats,
      "over the baseline, %": 100 * (total(at) / total(0) - 1),
      "least of the repeats": Math.min(...added),
      "most of the repeats": Math.max(...added),
    };
  };
  print("Budgets and usage", Object.fromEntries(SUBJECTS.map(([title], at) => [title, figures(at)])));
}

async function reportTimes(repeats, sizes) {
  return withRig("chartroom", { config: ALL_NINE }, async (rig) => {
    const { calls, senders, agents } = sizes;
    for (const agentId of agents) seed(rig, { calls: calls / agents.length, senders }, agentId);
    await rig.startUp();
    const timed = async (read) => {
      const began = now();
      const { total } = await read();
      if (total.calls < sizes.calls) throw new Error(`Only ${total.calls} calls were reported`);
      return now() - began;
    };
    const args = ["dist/cli.js", "usage", "--json", "--config", rig.configFile, "--state-dir", rig.stateDir];
    const headers = { authorization: `Bearer ${GATEWAY_TOKEN}`, "content-type": "application/json" };
    const request = { method: "POST", headers, body: "{}" };
    const [figures] = await medians([rig], repeats, async () => ({
      "chartroom usage, with its start, ms": await timed(() => JSON.parse(execFileSync(process.execPath, args))),
      "POST /api/usage, ms": await timed(async () => (await fetch(`${rig.gateway.url()}/api/usage`, request)).json()),
    }));
    return figures;
  });
}

export async function budgets({ repeats, quick }) {
  const swap = "src/agent/usage/meter.ts=bench/rig/no-meter.ts";
  execFileSync(process.execPath, ["scripts/build.mjs", "--swap", swap, "dist/unmetered"]);
  await compareCpu(repeats);
  const calls = quick ? 100_000 : 1_000_000;
  const columns = {};
  for (const senders of [calls / 1000, calls / 20, calls])
    columns[`${senders.toLocaleString("en")} senders`] = await reportTimes(repeats, {
      calls,
      senders,
      agents: ["main"],
    });
  const shared = { calls, senders: calls / 20, agents: ["main", "other"] };
  columns[`${shared.senders.toLocaleString("en")} on two agents`] = await reportTimes(repeats, shared);
  print(`A report over ${calls.toLocaleString("en")} turns`, columns);
}
