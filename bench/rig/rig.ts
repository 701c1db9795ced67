import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startModel } from "../../test/support/fake-model.ts";
import { startTelegram, user } from "../../test/support/fake-telegram.ts";
import { configFor } from "./config.ts";
import { now, percentile, range, waitFor } from "./figures.ts";
import { createTarget } from "./target.ts";

/** Lets a turn finish its bookkeeping, so that the next message does not arrive in mid-run. */
const GAP_MS = 500;

/** Gives `body` a gateway that is not yet started, between a loopback Telegram and an instant model. */
export async function withRig(name, { config, probed = false, heapMb }, body) {
  const [telegram, model] = await Promise.all([startTelegram(), startModel(() => "pong")]);
  const home = mkdtempSync(join(tmpdir(), "chartroom-bench-"));
  const [configFile, stateDir] = [join(home, "config.json"), join(home, "state")];
  writeFileSync(configFile, JSON.stringify(configFor(telegram, model, config)), { mode: 0o600 });
  const gateway = createTarget(name, { home, configFile, stateDir, probed, heapMb });

  /** Writes to a chat, and resolves with the milliseconds until that chat's next reply. */
  async function turn(chat, text = "ping") {
    const seen = telegram.sent.length;
    const { at } = telegram.dm(user(chat), text);
    return (await waitFor("a reply", () => telegram.sent.slice(seen).find(({ chatId }) => chatId === chat))).at - at;
  }

  const rig = {
    telegram,
    model,
    gateway,
    configFile,
    stateDir,
    turn,

    /** From the spawn to the reply to a message that is already waiting. */
    async startUp() {
      const replied = turn(1);
      const spawnedAt = await gateway.start();
      await replied;
      return telegram.sent.at(-1).at - spawnedAt;
    },

    /** One turn at a time, round warm chats. */
    async latency(turns, chats = range(5).map((index) => 10 + index), gapMs = GAP_MS) {
      const paced = async (chat) => [await turn(chat), await sleep(gapMs)][0];
      for (const chat of chats) await paced(chat);
      const [times, before] = [[], gateway.usage()];
      for (const index of range(turns)) times.push(await paced(chats[index % chats.length]));
      return {
        p50: percentile(times, 50),
        p99: percentile(times, 99),
        cpuMs: (gateway.usage().cpuMs - before.cpuMs) / turns,
      };
    },

    /** A message in each chat at once, and again as soon as all are answered. */
    async burst(chats, rounds) {
      const [before, startedAt, seen] = [gateway.usage(), now(), telegram.sent.length];
      for (const round of range(rounds)) {
        for (const chat of chats) telegram.dm(user(chat), "ping");
        await waitFor("a round's replies", () => telegram.sent.length >= seen + chats.length * (round + 1));
      }
      const turns = chats.length * rounds;
      return { perSecond: (turns * 1000) / (now() - startedAt), cpuMs: (gateway.usage().cpuMs - before.cpuMs) / turns };
    },
  };
  try {
    return await body(rig);
  } finally {
    await gateway.stop();
    await Promise.all([telegram.close(), model.close()]);
    rmSync(home, { recursive: true, force: true });
  }
}
