import { expect, it } from "vitest";
import { textOf } from "../support/scripted-model.ts";
import { deploy, eventually } from "./deployment.ts";

/** What holds for guests, on either host. `blocksFor` is as in `describeBehaviour`. */
export function describeGuests(blocksFor) {
  it("keeps a guest's turn to its own chat and files, and its limits to the config's", async () => {
    const d = await deploy(await blocksFor(), { guests: {}, session: { dmScope: "per-channel-peer" } });
    async function ask(text, fields, ...replies) {
      d.model.queue(...replies);
      const message = await d.dm(text, fields);
      await eventually(() => expect(d.fates(message)).toEqual(["answered"]));
      return textOf(d.model.requests.at(-1).messages.at(-1));
    }
    const call = (from, name, args) => ask("go", { from }, { calls: [{ name, args }] }, "done");
    async function upload(from) {
      d.channel.files.set(from, Buffer.from(`invoice ${from}`.padEnd(110_000)));
      return /inbox\/[\w/.-]+/.exec(
        await ask("see", { from, attachments: [{ ref: from, kind: "document" }] }, "ok"),
      )[0];
    }

    const [own, others] = [await upload("1"), await upload("2")];
    expect(await call("1", "attachment", { path: own })).toContain("invoice 1");
    expect(await call("1", "attachment", { path: others })).toContain("no such file");
    expect(await call("1", "message", { action: "send", target: "2", message: "psst" })).toContain("Not sent");
    expect(d.channel.texts("2")).toEqual(["ok"]);
    await ask("/queue cap:100000", { from: "1" });
    expect(d.channel.texts("1").at(-1)).toContain("Queue is still steer (debounce 500ms, cap 20");
  });
}
