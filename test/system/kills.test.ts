import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, vi } from "vitest";
import { createWorld } from "../simulation/world.ts";
import { newText } from "../support/fake-model.ts";
import { user } from "../support/fake-telegram.ts";
import { createTelegramInstall, until } from "../support/process.ts";

const KILLS = 200;
const SEED = Number(process.env.SEED ?? 1);
const CHATS = [1, 2, 3, 4, 5, 6, 7, 8];

/** Each reply is two platform messages, so that a kill can fall between them. */
const chunksFor = (text) => [`${text}-first`, `${text}-second`];

/** The seed fixes the traffic and the aim of each kill. Where exactly it lands is up to the machine. */
it(`answers everything, in order, through ${KILLS} SIGKILLs under load`, { timeout: 30 * 60_000 }, async () => {
  const { below, pick } = createWorld(SEED);
  const rig = await createTelegramInstall(
    {
      telegram: { dmPolicy: "open", allowFrom: ["*"], streaming: { mode: "off" }, textChunkLimit: 14 },
      messages: { queue: { mode: "followup", debounceMsByChannel: { telegram: 0 }, cap: 10_000 } },
    },
    (body) => ({ text: chunksFor(newText(body)).join(" "), chunkChars: 8, chunkDelayMs: 2 }),
  );
  const { telegram } = rig;
  const write = () => telegram.dm(user(pick(CHATS)), `m${telegram.inbound.length}`);
  const delivered = () => new Set(telegram.sent.map(({ text }) => text)).size;
  const complaints = [];
  let startUpMs = 0;

  for (let kill = 0; kill < KILLS; kill++) {
    const [launchedAt, before] = [performance.now(), delivered()];
    for (let count = 4; count > 0; count--) write();
    const gateway = rig.launch(["gateway", "--port", "0"]);
    const hasEnded = () => gateway.child.exitCode !== null;
    const [aim, percent] = [below(4), below(100)];
    if (aim === 0) await sleep((startUpMs * percent) / 100);
    else {
      await until(() => gateway.stdout !== "" || hasEnded());
      startUpMs = performance.now() - launchedAt;
      const owed = 2 * telegram.inbound.length - before;
      if (aim > 1) await until(() => delivered() > before + Math.floor((owed * percent) / 100) || hasEnded());
      for (let count = below(4); count > 0; count--) await sleep(below(10)).then(write);
    }
    expect(await gateway.kill(), gateway.stderr).toBeNull();
    complaints.push(...gateway.stderr.split("\n").filter((line) => /"level":[56]0/.test(line)));
  }

  expect(delivered(), "most of the work is done by processes that are killed").toBeGreaterThan(telegram.inbound.length);
  await rig.gateway();
  const written = (chat) => telegram.inbound.flatMap(({ message }) => (message.chat.id === chat ? message.text : []));
  const isDone = (chat) => rig.texts(chat).at(-1) === chunksFor(written(chat).at(-1))[1];
  await vi.waitUntil(() => CHATS.every(isDone), { timeout: 120_000 });

  // Each process asks who it is before it sends anything.
  const processOf = ({ at }) => telegram.callsOf("getMe").filter((call) => call.at < at).length;
  const repeated = [];
  for (const chat of CHATS) {
    const sent = telegram.sentTo(chat);
    const repeats = sent.filter(({ text }, index) => text === sent[index - 1]?.text);
    expect(sent.flatMap((send) => (repeats.includes(send) ? [] : send.text))).toEqual(written(chat).flatMap(chunksFor));
    // What is repeated was the last thing that a killed process sent to the chat.
    expect(repeats.filter((send) => processOf(send) === processOf(sent[sent.indexOf(send) - 1]))).toEqual([]);
    repeated.push(...repeats.map(({ text }) => text.split("-")[0]));
  }

  const fates = async () => (await rig.json(["why", "--limit", "10000"])).filter(({ fate }) => fate !== "duplicate");
  await expect
    .poll(async () => (await fates()).map(({ fate }) => fate), { timeout: 60_000 })
    .toEqual(telegram.inbound.map(() => "answered"));
  const flagged = (await fates()).flatMap(({ text, reason }) => (reason.includes("perhaps twice") ? text : []));
  expect(flagged).toEqual(expect.arrayContaining(repeated));
  expect(flagged.length, "some kills fall on a send").toBeGreaterThan(0);
  expect(complaints).toEqual([]);
  console.info(`${telegram.inbound.length} messages, ${flagged.length} uncertain, ${repeated.length} chunks repeated`);
});
