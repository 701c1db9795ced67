import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFailed, onTestFinished, vi } from "vitest";
import { OPERATIONS } from "../../src/operator/operations.ts";
import { explain } from "../../src/operator/why.ts";
import { Service } from "../../src/serve.ts";
import { OPEN, TRUSTED_GUESTS } from "../support/harness.ts";
import { dm, inRoom } from "../support/messages.ts";
import { createScriptedModel } from "../support/scripted-model.ts";
import { createLocatingChannel } from "../support/test-channel.ts";

/** The gateways share this thread, so a slow check is followed by a longer pause, or they would get almost no time. */
export function eventually(check) {
  async function attempt() {
    const began = performance.now();
    try {
      return await check();
    } catch (error) {
      await sleep(Math.min(1000, 9 * (performance.now() - began)));
      throw error;
    }
  }
  return vi.waitFor(attempt, { timeout: 25_000, interval: 10 });
}

/**
 * Gateways in this process, on the real clock, around one in-memory channel and one scripted model. There is one for
 * each of `blocks`, which are their `cluster` blocks. Each message goes in through the next gateway in turn.
 */
export async function deploy(blocks, config = {}, options = {}) {
  const [channel, model] = [createLocatingChannel(options.locate, options.channel), createScriptedModel()];
  model.price = options.price;
  const members = blocks.map((cluster) => ({ cluster, stateDir: mkdtempSync(join(tmpdir(), "chartroom-hosts-")) }));
  const logs = [];
  let turn = 0;

  const configOf = ({ cluster }, changes) => ({
    logging: { level: "debug" },
    channels: { test: OPEN },
    guests: TRUSTED_GUESTS,
    ...config,
    ...changes,
    ...(cluster && { cluster }),
  });

  async function start(member) {
    const service = await Service.start({
      source: { raw: configOf(member), stateDirFlag: member.stateDir, env: {} },
      port: false,
      clock: member.clock,
      channels: [channel.definition],
      runtime: { candidates: () => [model] },
      tools: options.tools,
      logTo: { write: (line) => logs.push(JSON.parse(line)) },
    });
    member.gateway = service.gateway;
    void keepReading(member);
    member.reload = (changes) => service.reload(configOf(member, changes));
  }

  /** The tests read any gateway's stores at any time, as an operator who asks again and again would. */
  async function keepReading(member) {
    const { gateway } = member;
    while (member.cluster && !options.unread && member.gateway === gateway)
      await Promise.allSettled([gateway.host.reader.read("all", () => {}), sleep(20)]);
  }

  async function crash(member) {
    await member.gateway?.close();
    member.gateway = undefined;
  }

  const running = () => members.flatMap(({ gateway }) => gateway ?? []);
  const next = () => running()[turn++ % running().length];
  const storesOf = ({ stores }) => stores.agents();

  const deployment = {
    channel,
    model,
    members,
    logs,
    start,
    crash,
    running,
    /** The sessions that wait for a run slot. */
    waiting: () => running().flatMap(({ host }) => host.router.context.waiting),
    async receive(message) {
      await next().intake.receive([message], message);
      return message;
    },
    dm: (text, { from = "1", ...fields } = {}) => deployment.receive(dm(from, text, { channel: "test", ...fields })),
    inRoom: (text, { mention = false } = {}) =>
      deployment.receive(inRoom("room", "1", text, { channel: "test", mentions: { bot: mention } })),
    operate: (name, input) => OPERATIONS[name].run(next().operator, input),

    /** What `why` says of a message, once every gateway says the same. */
    why({ id }) {
      const answers = running().map((gateway) => explain(storesOf(gateway), { about: id, limit: 10 }));
      if (new Set(answers.map((answer) => JSON.stringify(answer))).size > 1) throw new Error("The gateways disagree");
      return answers[0];
    },
    fates: (...messages) => messages.flatMap((message) => deployment.why(message).map(({ fate }) => fate)),

    /** Ends every gateway with no draining, and starts them again. */
    async restart(meanwhile) {
      await Promise.all(members.map(crash));
      await meanwhile?.();
      await Promise.all(members.map(start));
    },
  };

  onTestFailed(() => console.error(logs.map(({ msg }) => msg).join("\n")));
  onTestFinished(async () => {
    await Promise.all(members.map(crash));
    for (const { stateDir } of members) rmSync(stateDir, { recursive: true, force: true });
  });
  await Promise.all(members.slice(0, options.started).map(start));
  return deployment;
}
