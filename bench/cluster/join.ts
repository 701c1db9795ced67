import { readdirSync, renameSync, statSync } from "node:fs";
import { join as joinPath } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { AgentStore } from "../../storage/agent/store.ts";
import { seededChat, seedSessions } from "../growth/seed.ts";
import { now, print, range, sum } from "../rig/figures.ts";
import { withRig } from "../rig/rig.ts";
import { SPREAD_MS, withDeployment } from "./rig/deployment.ts";
import { playRound } from "./rig/round.ts";

const WAVE = 32;
const config = { defaults: { maxConcurrent: WAVE } };

function megabytesIn(dir) {
  const files = readdirSync(dir, { recursive: true }).map((name) =>
    statSync(joinPath(dir, name), { throwIfNoEntry: false }),
  );
  return sum(files.map((file) => (file?.isFile() ? file.size : 0))) / 2 ** 20;
}

function sessionsIn(stateDir) {
  const { db } = new AgentStore(stateDir, "main", "read");
  const [{ count }] = db.all("SELECT count(*) AS count FROM sessions");
  db.close();
  return count;
}

/** Writes to seeded sessions, a wave at a time, until this gateway calls the model. Resolves with when it did. */
async function firstTurnOn({ name }, { telegram, model }, sessions) {
  for (let from = 0, deadline = now() + 180_000; now() < deadline; from += WAVE) {
    const chats = range(WAVE).map((index) => seededChat(1 + ((from + index) % (sessions - 1))));
    await playRound(telegram, chats);
    const request = model.requests.find(({ body }) => body.model === name);
    if (!request) continue;
    if (!request.body.messages.some(({ role }) => role === "assistant"))
      throw new Error(`${name} ran a turn without its session's history.`);
    return request.at;
  }
  throw new Error(`${name} was given no turn.`);
}

async function timeWhy(member) {
  const { seconds, result } = await member.command("why", "ping");
  if (result.length === 0) throw new Error("`why` found no message.");
  return seconds;
}

/** Nothing is written until the newcomer is ready, since the turns would take the cores from it. */
async function measureJoin(rig, { members: [first, second], dir }, sessions) {
  renameSync(rig.stateDir, first.stateDir);
  const seededMb = megabytesIn(first.stateDir);
  const imported = await first.command("cluster", "import");
  const firstSpawnedAt = await first.start();
  const firstReadyAt = await first.ready();
  await sleep(SPREAD_MS);

  const spawnedAt = await second.start();
  const readyAt = await second.ready();
  const turnAt = await firstTurnOn(second, rig, sessions);
  const backup = joinPath(dir, "backup");
  const figures = {
    "seeded state directory, MB": seededMb,
    "cluster import, s": imported.seconds,
    "first gateway: spawn to ready, s": (firstReadyAt - firstSpawnedAt) / 1000,
    "spawn to ready, s": (readyAt - spawnedAt) / 1000,
    "spawn to its first turn, s": (turnAt - spawnedAt) / 1000,
    "state directory then, MB": megabytesIn(second.stateDir),
    "first why, s": await timeWhy(second),
    "second why, s": await timeWhy(second),
    "backup, s": (await second.command("backup", backup)).seconds,
    "sessions in the backup": sessionsIn(backup),
    "state directory at the end, MB": megabytesIn(second.stateDir),
  };
  print("A second gateway joins with an empty state directory", {
    [`${sessions.toLocaleString("en")} sessions`]: figures,
  });
  if (figures["sessions in the backup"] !== sessions) throw new Error("The backup does not have every session.");
}

export const join = ({ quick }) =>
  withRig("chartroom", { config }, async (rig) => {
    const sessions = quick ? 5000 : 100_000;
    await seedSessions(rig, sessions);
    await withDeployment(rig, { gateways: 2, config }, (deployment) => measureJoin(rig, deployment, sessions));
  });
