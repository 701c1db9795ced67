import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { isFinal } from "../../../machines/fate.ts";
import { QUEUE_MODES } from "../../../machines/settings.ts";
import { startGateway } from "../../support/harness.ts";
import { startTranscription } from "../../support/transcription.ts";
import { context, edit, remove } from "./support.ts";

const ACTS = ["write", "write", "write", "speak", "edit", "edit", "delete", "answer", "wait", "restart"];
const story = fc.record({
  mode: fc.constantFrom(...QUEUE_MODES),
  debounceMs: fc.constantFrom(0, 700),
  inRoom: fc.boolean(),
  steps: fc.array(fc.tuple(fc.constantFrom(...ACTS), fc.nat(11)), { minLength: 10, maxLength: 25 }),
});

it.each(fc.sample(story, { seed: 1, numRuns: 40 }).map((sample, index) => [index, sample]))(
  "in story %i everything gets a fate, and the model ends with each message's last wording and no deleted one",
  async (_, { mode, debounceMs, inRoom, steps }) => {
    const { baseUrl } = await startTranscription();
    const messages = { queue: { mode }, inbound: { debounceMs } };
    const h = await startGateway({ messages, tools: { media: { audio: { baseUrl } } } });
    const calls = [];
    h.model.script = () => new Promise((answer) => calls.push(answer));
    const write = (text, pick, fields) =>
      inRoom ? h.inRoom(text, { from: String(pick % 2), mention: pick % 3 > 0, ...fields }) : h.dm(text, fields);
    const written = [];

    for (const [serial, [act, pick]] of steps.entries()) {
      const one = written[pick % written.length];
      const name = `m${serial}`;
      if (act === "write") written.push({ name, text: `${name}v0`, message: await write(`${name}v0`, pick) });
      if (act === "speak") {
        h.channel.files.set(name, Buffer.from(`${name}spoken`));
        const message = await write(`${name}v0`, pick, { attachments: [{ kind: "audio", ref: name }] });
        written.push({ name, text: `${name}v0`, message });
      }
      if (act === "edit" && one?.text) await edit(h, one.message, (one.text = `${one.name}v${serial}`));
      if (act === "delete" && one?.text) {
        one.text = undefined;
        await remove(h, one.message);
      }
      if (act === "answer") for (const answer of calls.splice(0)) answer("ok");
      if (act === "restart") await h.restart();
      await h.advance(act === "wait" ? 1000 : 10);
    }

    h.model.script = () => "ok";
    for (const answer of calls) answer("ok");
    const settled = () =>
      vi.waitUntil(() => h.advance(100).then(() => h.fates().every(isFinal)), { interval: 1, timeout: 15_000 });
    await settled();
    await write("and now?", 1);
    await settled();

    const shown = context(h).join("\n");
    expect(h.fates().filter((fate) => ["set_aside", "failed", "refused"].includes(fate))).toEqual([]);
    const lastOf = ({ name }) => shown.match(new RegExp(`${name}v\\d+`, "g"))?.at(-1);
    // An interruption cancels what waits, edits included.
    const judged = written.filter(({ text }) => text === undefined || mode !== "interrupt");
    expect(judged.map(lastOf)).toEqual(judged.map(({ text }) => text));
    expect(written.filter(({ name, text }) => text === undefined && shown.includes(`${name}spoken`))).toEqual([]);
  },
);
