import { setTimeout as sleep } from "node:timers/promises";
import { onTestFailed, onTestFinished, vi } from "vitest";
import { newText, startModel } from "../../support/fake-model.ts";
import { startTelegram, TOKEN } from "../../support/fake-telegram.ts";
import { OPEN } from "../../support/harness.ts";
import { createInstall } from "../../support/process.ts";
import { connectChat } from "../../support/server.ts";
import { clusterBlocks } from "./balancer.ts";

export const patiently = (check) => vi.waitFor(check, { timeout: 120_000, interval: 20 });

/** Two installs of the built gateway on one cluster. Each names its model after itself, which shows who ran what. */
export async function createPair(restate, settings = {}) {
  const echo = (body) => sleep(50, `re: ${newText(body)}`);
  const [telegram, model, blocks] = await Promise.all([startTelegram(), startModel(echo), clusterBlocks(restate, 2)]);
  onTestFinished(() => Promise.all([telegram.close(), model.close()]));
  const queue = { mode: "followup", cap: 1000, byChannel: { webchat: "steer" } };
  const members = blocks.map((cluster, index) => {
    const name = `gateway${index}`;
    const alone = {
      channels: { telegram: { botToken: TOKEN, apiRoot: telegram.url, ...OPEN, streaming: { mode: "off" } } },
      models: { providers: { fake: { baseUrl: model.url, apiKey: "loopback-only-key" } } },
      agents: { defaults: { model: `fake/${name}`, maxConcurrent: 64 } },
      session: { dmScope: "per-channel-peer" },
      messages: { queue: { ...queue, debounceMsByChannel: { telegram: 0, webchat: 0 } } },
      ...settings,
    };
    const member = { name, alone, cluster, install: createInstall({ ...alone, cluster }) };
    member.start = async () => (member.process = await member.install.gateway());
    member.headers = () => ({ authorization: `Bearer ${member.process.token}` });
    member.chat = () => connectChat(member.process.url, { headers: member.headers() });
    member.telegramState = async () => {
      const { channels } = await (
        await fetch(`${member.process.url}/api/status`, { headers: member.headers() })
      ).json();
      return channels.find(({ channel }) => channel === "telegram")?.state;
    };
    return member;
  });
  onTestFailed(() => console.error(members.map(({ name, process }) => `${name}:\n${process?.stderr}`).join("\n")));

  return {
    telegram,
    model,
    echo,
    members,
    texts: (chatId) => telegram.sentTo(chatId).map(({ text }) => text),
    start: () => Promise.all(members.map((member) => member.start())),
    /** The gateway that reads Telegram, and then the one that stands by. */
    roles: () =>
      patiently(async () => {
        const states = await Promise.all(members.map((member) => member.telegramState()));
        const found = ["connected", "standby"].map((state) => members[states.indexOf(state)]);
        if (found.includes(undefined)) throw new Error(`The gateways are ${states.join(" and ")}`);
        return found;
      }),
  };
}
