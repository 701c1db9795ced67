// The second kind of simulation. One model stays healthy and the platform works, while other people, another provider,
// the clock and the operator do their worst. Its rules are about what happens while they do.
import { ModelError } from "../../src/agent/models/model.ts";
import { assistantText } from "../../src/agent/prompt/messages.ts";
import { newTexts } from "../../src/testing/scripted-model.ts";
import { createChecks } from "./checks.ts";
import { createPeople } from "./people.ts";
import { createPlatform } from "./platform.ts";
import { newStateDir, play } from "./play.ts";
import { startProcess } from "./process.ts";
import { AGENTS, direct, room } from "./scenario.ts";
import { createWorld, never } from "./world.ts";

const MINUTE = 60_000;
export const TROUBLES = [
  "flood in a room",
  "flood in many rooms",
  "flood of direct messages",
  "backlog",
  "outage",
  "long pause",
  "deadly turn",
  "kills",
  "long downtime",
];
const TROUBLES_IN_A_RUN = 3;
const FLOOD_MS = 45_000;

const range = (count) => Array.from({ length: count }, (_, index) => index);
const open = { dmPolicy: "open", allowFrom: ["*"], groupPolicy: "open", streaming: { mode: "off" }, endpoint: "a" };

function chooseConfig({ pick }) {
  return {
    agents: {
      defaults: { maxConcurrent: pick([2, 4]), timeoutSeconds: 600 },
      entries: Object.fromEntries(AGENTS.map((id) => [id, {}])),
    },
    bindings: [{ agentId: "second", match: { channel: "telegram", accountId: "alt" } }],
    session: { dmScope: pick(["main", "per-account-channel-peer"]) },
    messages: {
      inbound: { debounceMs: pick([0, 0, 800]), maxPerMinute: 0 },
      queue: {
        mode: pick(["steer", "steer", "followup", "collect"]),
        debounceMsByChannel: { telegram: pick([0, 500]) },
        cap: pick([3, 20]),
        drop: pick(["summarize", "old", "new"]),
      },
      groupChat: { visibleReplies: "automatic" },
    },
    channels: { plain: open, telegram: { ...open, accounts: { default: {}, alt: {} } } },
  };
}

export async function simulateLoad(seed) {
  const stateDir = newStateDir();
  const world = createWorld(seed, [...TROUBLES, "clock step"]);
  const rawConfig = chooseConfig(world);
  const checks = createChecks(world, { onUncertain: "resend" }, stateDir);
  const people = createPeople(world, checks);
  const seen = new Set();
  const platform = createPlatform(world, {
    ...checks,
    delivered(call, request) {
      checks.delivered(call, request);
      if (!seen.has(request.idempotencyKey)) people.heard(request);
      seen.add(request.idempotencyKey);
    },
  });
  const outage = { until: 0, calls: 0, retryAfterMs: undefined };
  const isDown = () => world.now() < outage.until;
  const deadly = new Map();
  const chats = new Map();
  let [process, serial, downtimeMs] = [undefined, 0, 1000];

  /** It names each message that is new to it, but not those that it only has a line about. */
  const modelFor = (life, provider) => ({
    provider,
    id: "model",
    contextTokens: Infinity,
    async call(request) {
      const ids =
        newTexts(request)
          .join("\n")
          .replaceAll(/^>.*/gm, "")
          .match(/\bm\d+\b/g) ?? [];
      const killer = ids.find((id) => deadly.has(id));
      // It strikes before any call beside it has ended.
      await world.sleep(killer ? 100 : 500 + world.below(500));
      if (life.isDead) return never();
      if (killer) {
        deadly.set(killer, deadly.get(killer) + 1);
        if (deadly.get(killer) > 7) checks.violated("a turn that keeps killing the process is set aside", killer);
        life.kill();
        return never();
      }
      if (provider === "main" || !isDown()) return assistantText(`re: ${ids.join(" ")}`, provider, "model");
      if (++outage.calls > 35) checks.violated("an outage is probed by a few calls", `${outage.calls} calls`);
      throw new ModelError(outage.retryAfterMs ? "rate_limit" : "transient", "not now", outage.retryAfterMs);
    },
  });

  function boot() {
    world.maySetClock(0.3);
    people.gatewayStarted();
    const died = () => {
      people.gatewayDied();
      world.after(downtimeMs, boot);
      downtimeMs = 1000;
    };
    const agentFor = (life) => {
      const models = Object.fromEntries(AGENTS.map((id) => [id, [modelFor(life, id)]]));
      return { runtime: { candidates: (agentId) => models[agentId] } };
    };
    process = startProcess({ world, checks, stateDir, rawConfig, platform, agentFor, died });
  }

  function write({ channel, accountId, peer }, sender) {
    const id = `m${++serial}`;
    const message = {
      id,
      channel,
      accountId,
      peer,
      sender: { id: sender },
      mentions: { bot: true },
      sentAt: world.now(),
      Body: id,
    };
    const key = `${accountId}/${peer.id}`;
    if (!chats.has(key))
      chats.set(key, {
        channel,
        accountId,
        peer,
        index: chats.size,
        agents: [accountId === "alt" ? "second" : "main"],
      });
    checks.wrote(message, serial, chats.get(key));
    platform.post(message);
    return message;
  }

  function flood(targets) {
    for (let ms = 0; ms < FLOOD_MS; ms += targets.length > 1 ? 450 : 300)
      world.after(ms, () => targets.forEach((chat) => write(chat, "fast")));
    return FLOOD_MS;
  }

  function providerFails(forMs, retryAfterMs) {
    Object.assign(outage, { until: world.now() + forMs, calls: 0, retryAfterMs });
    const first = serial;
    for (const nth of range(24)) {
      const sender = `waiter${first}-${nth}`;
      const chat = nth % 2 ? direct("telegram", "alt", sender) : room(sender, { accountId: "alt" });
      // Somebody who was asked to wait is not tried again before that time.
      const until = outage.until + (retryAfterMs ?? 0);
      people.wrote(write(chat, sender), () => world.now() < until);
    }
    return forMs + (retryAfterMs ?? 0) + MINUTE;
  }

  /** Each begins a trouble, and says how long it lasts. */
  const begin = {
    "flood in a room": () => flood([room("shared")]),
    "flood in many rooms": () =>
      flood(range(rawConfig.agents.defaults.maxConcurrent + 1).map((nth) => room(`own${nth}`))),
    "flood of direct messages": () => flood([direct("telegram", "default", "fast")]),
    backlog() {
      const first = serial;
      for (const nth of range(45))
        people.wrote(write(direct("plain", "default", `crowd${first}-${nth}`), `crowd${first}-${nth}`));
      return 2 * MINUTE;
    },
    outage: () => providerFails(4 * MINUTE),
    "long pause": () => providerFails(10_000, 3 * MINUTE),
    "deadly turn"() {
      deadly.set(write(room(`deadly${serial}`), "unlucky").id, 0);
      return MINUTE;
    },
    kills() {
      for (const nth of range(5)) world.after(300 + nth * 1400, () => process.kill());
      return 30_000;
    },
    "long downtime"() {
      world.after(300 + world.below(1200), () => ((downtimeMs = 11 * MINUTE), process.kill()));
      return 12 * MINUTE;
    },
  };

  function politeWrite() {
    for (const [sender, chat] of [
      ["ana", room("shared")],
      ["raj", direct("telegram", "default", "raj")],
    ])
      if (!people.isWaiting(sender)) people.wrote(write(chat, sender));
  }

  let endsAt = Infinity;
  function nextTrouble(left) {
    if (left === 0) return world.at((endsAt = world.now() + 5 * MINUTE), () => {});
    const name = world.pick(TROUBLES);
    world.fault(name, 1);
    if (["kills", "long downtime", "deadly turn"].includes(name)) politeWrite();
    const lastsMs = begin[name]();
    for (let ms = 2000; ms < Math.min(lastsMs, MINUTE); ms += 4000 + world.below(4000)) {
      world.after(ms, politeWrite);
      world.after(ms + world.below(1500), () => world.maySetClock(0.05));
    }
    return world.after(lastsMs + 10_000, () => nextTrouble(left - 1));
  }

  const watch = () => (people.check(), world.after(1000, watch));
  function start() {
    boot();
    watch();
    world.after(1000, () => nextTrouble(TROUBLES_IN_A_RUN));
  }

  const script = { start, endsAt: () => endsAt, process: () => process };
  const result = await play({ stateDir, world, checks, platform }, script);
  return { seed, ...result, answered: people.answered, longestWaitMs: people.longestWaitMs };
}
