import { Driver } from "../../src/actors/driver.ts";
import { createAgent } from "./agent.ts";
import { createChecks } from "./checks.ts";
import { createEditors } from "./edits.ts";
import { startJobs } from "./jobs.ts";
import { createPlatform } from "./platform.ts";
import { newStateDir, play } from "./play.ts";
import { startProcess } from "./process.ts";
import { CHATS, chooseConfig, chooseMessage, chooseRules, CROWD } from "./scenario.ts";
import { startStaff } from "./staff.ts";
import { createWorld } from "./world.ts";

const MESSAGES = 120;
const MESSAGES_BESIDE_JOBS = 50;
/** How long a healthy world gets to finish what the faults left behind. */
const SETTLE_MS = 30 * 60_000;
/** A job, and a session that sleeps until a person answers, wait out each hour by which the clock was set back. */
const LONG_SETTLE_MS = 12 * 3_600_000;

/** Runs the real gateway through one seed's traffic and faults. The result has a `violation` if a rule broke. */
export async function simulate(seed, { hasStaff = false, hasJobs = false, hasEdits = false } = {}) {
  const stateDir = newStateDir();
  const world = createWorld(seed);
  const rules = { ...chooseRules(world), hasStaff, hasHeartbeats: hasJobs };
  const checks = createChecks(world, rules, stateDir);
  const [platform, agentFor] = [createPlatform(world, checks), createAgent(world, checks, rules)];
  let rawConfig = chooseConfig(world, rules);
  let process;

  function changeConfig() {
    rawConfig = chooseConfig(world, rules);
    checks.catchUp();
    checks.epoch++;
  }

  function boot() {
    if (world.fault("config change by restart", 0.3)) changeConfig();
    if (world.fault("damaged snapshot", 0.1)) {
      const sql =
        "UPDATE sessions SET snapshot_checksum = 0 WHERE key = (SELECT min(key) FROM sessions WHERE state <> 'idle')";
      checks.stores[0].db.run(sql);
    }
    world.maySetClock(0.1);
    const died = () => world.after(world.pick([0, 1000, 20_000]), boot);
    process = startProcess({ world, checks, stateDir, rawConfig, platform, agentFor, died });
  }

  function operate() {
    if (!process.isStarted || process.isDead || process.isStopping) return;
    world.maySetClock(0.01);
    if (world.fault("config change by reload", 0.02)) {
      changeConfig();
      process.reload(rawConfig);
    } else if (world.fault("kill", 0.01)) process.kill();
    else if (world.fault("graceful stop", 0.01)) {
      process.isStopping = true;
      process.stopGracefully();
    }
  }

  let endsAt = Infinity;
  let lastSerial = 0;
  function postEvent(event, chat) {
    checks.wrote(event, lastSerial, chat);
    platform.post(event);
  }
  const mayRevise = createEditors(world, checks, { post: postEvent, nextId: () => `m${++lastSerial}` });

  function post(chat, text) {
    const message = { ...chooseMessage(world, ++lastSerial, chat), ...(text && { Body: text }) };
    postEvent(message, chat);
    if (hasEdits) mayRevise(message, chat);
  }

  function write(count, chat) {
    post(chat);
    if (world.fault("backlog", 0.003)) for (const person of CROWD) post(person);
    if (world.fault("flood", 0.003)) for (let nth = 1; nth <= 30; nth++) world.after(nth * 300, () => post(chat));
    world.after(world.below(2000), operate);
    const next = world.random() < 0.6 ? chat : world.pick(CHATS);
    if (count < (hasJobs ? MESSAGES_BESIDE_JOBS : MESSAGES))
      return world.after(world.below(world.pick([20, 1000, 6000])), () => write(count + 1, next));
    return world.after(10_000, () => {
      world.hasFaults = false;
      world.at((endsAt = world.now() + (hasStaff || hasJobs ? LONG_SETTLE_MS : SETTLE_MS)), () => {});
    });
  }

  // The crash comes after the session's actor has taken the event, which is when there is most to undo.
  const { send } = Driver.prototype;
  Driver.prototype.send = function (event) {
    const effects = send.call(this, event);
    if (this.snapshot.machine.id === "session") process.mayCrashEvent();
    return effects;
  };

  function endHeartbeats() {
    rules.hasHeartbeats = false;
    changeConfig();
    process.reload(rawConfig);
  }

  function start() {
    boot();
    write(1, CHATS[0]);
    if (hasStaff) startStaff(world, checks, { write: post, process: () => process });
    if (hasJobs) startJobs(world, checks.jobs, { endHeartbeats, process: () => process });
  }

  const script = { start, endsAt: () => endsAt, process: () => process };
  try {
    const result = await play({ stateDir, world, checks, platform }, script);
    const { tasks, jobs, edits } = checks;
    const covered = {
      approvals: tasks.approvalCount(),
      jobOccurrences: jobs.occurrenceCount(),
      edits: edits.total("edit"),
      deletions: edits.total("deletion"),
    };
    return { seed, ...result, outcomes: tasks.outcomes, scheduled: jobs.counts, revised: edits.counts, covered };
  } finally {
    Driver.prototype.send = send;
  }
}

/** The same with people who approve calls, review replies and take chats over. */
export const simulateStaff = (seed) => simulate(seed, { hasStaff: true });

/** The same with jobs and heartbeats, in sessions of their own and in people's. */
export const simulateJobs = (seed) => simulate(seed, { hasJobs: true });

/** Staff, jobs, edits and deletions in one traffic. */
export const simulateEverything = (seed) => simulate(seed, { hasStaff: true, hasJobs: true, hasEdits: true });

export function describeViolation({ seed, steps, violation }) {
  return (
    violation &&
    `"${violation.rule}" broke at step ${steps}: ${violation.detail}\nTo see it again: npm run simulate -- --seed ${seed}`
  );
}

export function addCounts(total, counts) {
  for (const [name, count] of Object.entries(counts)) total[name] = (total[name] ?? 0) + count;
}
