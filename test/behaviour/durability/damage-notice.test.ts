import { expect, it } from "vitest";
import { Transcript } from "../../../storage/agent/transcript.ts";
import { DamageError } from "../../../storage/database.ts";
import { startGateway } from "../../support/harness.ts";

it("someone whose run meets damage is told of that alone", async () => {
  const h = await startGateway();
  const hold = h.model.hold();
  const message = await h.dm("hi");
  const { transcript, db } = h.store();
  transcript.append = (key, stored) => {
    if (stored.entry.role === "assistant") throw new DamageError(db.file, "database disk image is malformed");
    Transcript.prototype.append.call(transcript, key, stored);
  };
  hold.release("done");
  await h.advance(1000);
  expect([h.fate(message), h.channel.texts()]).toEqual(["set_aside", [expect.stringContaining("is damaged")]]);
});
