import { expect, vi } from "vitest";
import { OPERATIONS } from "../../../src/operator/operations.ts";
import { OPEN } from "../../support/harness.ts";
import { residue, spellingsOf } from "../../support/residue.ts";
import { startWithPeople } from "../people/support.ts";

export const ADA = { id: "5550001", name: "Adalind Quill", username: "adaq_handle" };
export const BOB = { id: "5550002", name: "Bob" };
export const WORD = "zebrafish";
export const BYTES = Buffer.from("\u0001\u0002the-bytes-of-her-upload-0123456789");
export const HERS = [WORD, "Adalind", "Quill", ADA.username, ADA.id, ...spellingsOf(BYTES.subarray(2))];
export const OWN = `agent:main:test:direct:${ADA.id}`;
export const ROOM = "agent:main:test:group:room";
export const PER_PERSON = { session: { dmScope: "per-channel-peer" } };
export const FOLLOWUP = { messages: { queue: { mode: "followup" } } };

export async function start(config = PER_PERSON, options) {
  const h = await startWithPeople({ channels: { test: OPEN }, ...config }, options);
  const run = (name, input) => OPERATIONS[name].run(h.gateway.operator, OPERATIONS[name].input.parse(input));
  return Object.assign(h, {
    say: (sender, text, fields) => h.dm(text, { from: sender.id, sender, ...fields }),
    chat: (sender, text, fields) => h.inRoom(text, { from: sender, ...fields }),
    ask: (sender, text, fields) => h.inRoom(text, { from: sender, mention: true, ...fields }),
    /** The fields of a message that has a file. */
    file(bytes = BYTES, fileName = `${WORD}.bin`) {
      const ref = `file${h.channel.files.size}`;
      h.channel.files.set(ref, bytes);
      return { attachments: [{ kind: "document", ref, fileName }] };
    },
    /** The clock does not wait for a file to be saved. */
    answered: (message) => vi.waitFor(() => expect(h.fate(message)).toBe("answered"), { interval: 5 }),
    run,
    async forget(more) {
      const result = await run("people/forget", { channel: "test", senderId: ADA.id, yes: true, ...more });
      await h.settle();
      return result;
    },
    residue: (texts = HERS) => residue(h.stateDir, texts),
    errors: () => h.logs.filter(({ level }) => level >= 50),
    /** As retention would, after `fateDays`. */
    prune: () => ["messages", "outbox", "tasks"].forEach((table) => h.store().db.run(`DELETE FROM ${table}`)),
  });
}
