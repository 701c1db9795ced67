import { setTimeout as sleep } from "node:timers/promises";
import { withRig } from "../rig/rig.ts";
import { bare } from "./rig/bare.ts";
import { compare } from "./rig/compare.ts";
import { SPREAD_MS, withDeployment } from "./rig/deployment.ts";
import { bursts, singly } from "./rig/measure.ts";
import { playRound } from "./rig/round.ts";

const config = { defaults: { maxConcurrent: 32 } };

const subjectOf = ({ telegram }, gateways) => ({
  play: (chats) => playRound(telegram, chats),
  cpuMs: () => gateways.map((gateway) => gateway.usage().cpuMs),
});

const onSqlite = (body) =>
  withRig("chartroom", { config }, async (rig) => {
    await rig.gateway.start();
    return body(subjectOf(rig, [rig.gateway]));
  });

const onRestate = (settings) => (body) =>
  withRig("chartroom", { config }, (rig) =>
    withDeployment(rig, { ...settings, config }, async ({ restate, members, bytes, start }) => {
      await start();
      await sleep(SPREAD_MS);
      return body({ ...subjectOf(rig, members), restate, bytes });
    }),
  );

/** What a turn costs on Restate, beside three bare calls to a keyed object and beside one gateway on SQLite. */
export async function cluster({ repeats: asked, quick }) {
  const repeats = quick ? 1 : asked;
  await compare(
    {
      floor: bare("floor"),
      SQLite: onSqlite,
      "1 gateway": onRestate({ gateways: 1, wiring: "direct", streams: null }),
    },
    {
      warmUp: bursts(1),
      loads: { "100 chats at once, after one round, with no balancer": bursts(quick ? 1 : 4) },
      repeats,
    },
  );

  // Each of four gateways sees a quarter of the warm-up, and has its own JIT to warm with it.
  const warmRounds = quick ? 2 : 30;
  const behindBalancer = (gateways) => onRestate({ gateways, wiring: "counted" });
  await compare(
    {
      floor: bare("floor", "counted"),
      SQLite: onSqlite,
      "1 gateway": behindBalancer(1),
      "2 gateways": behindBalancer(2),
      "4 gateways": behindBalancer(4),
    },
    {
      warmUp: bursts(warmRounds),
      loads: {
        [`100 chats at once, after ${warmRounds} rounds, behind a balancer`]: bursts(quick ? 2 : 8),
        "One turn at a time, behind a balancer": singly(quick ? 20 : 100),
      },
      repeats,
    },
  );
}
