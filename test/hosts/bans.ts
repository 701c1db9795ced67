import { expect, it } from "vitest";
import { OPEN } from "../support/harness.ts";
import { textOf } from "../support/scripted-model.ts";
import { deploy, eventually } from "./deployment.ts";

/** Blocks, on either host. `blocksFor` is as in `describeBehaviour`. */
export function describeBans(blocksFor) {
  it("stops a blocked sender's runs on every gateway, and refuses them there until they are unblocked", async () => {
    const d = await deploy(await blocksFor(), { agents: { defaults: { maxConcurrent: 16 } } });
    const target = { channel: "test", senderId: "1" };
    const onEach = (count) =>
      eventually(() => d.running().forEach(({ stores }) => expect(stores.shared.blocks.list()).toHaveLength(count)));
    // So many rooms that each gateway holds some.
    const rooms = ["a", "b", "c", "d", "e", "f"].map((id) => ({
      peer: { kind: "group", id },
      mentions: { bot: true },
    }));
    d.model.queue(
      ...rooms.map(() => (request) => new Promise((_, reject) => request.signal.addEventListener("abort", reject))),
    );
    const running = await Promise.all(rooms.map((room) => d.dm("think", room)));
    await eventually(() => expect(d.model.requests).toHaveLength(rooms.length));
    await d.operate("block", target);
    await eventually(() => expect(d.fates(...running)).toEqual(rooms.map(() => "stopped")));

    await d.restart();
    await onEach(1);
    const refused = [await d.dm("one"), await d.dm("two")];
    await eventually(() => expect(d.fates(...refused)).toEqual(["refused", "refused"]));
    await d.operate("unblock", target);
    await onEach(0);
    await d.dm("back");
    await eventually(() => expect(d.channel.texts()).toEqual(["re: back"]));
    expect(d.model.requests).toHaveLength(rooms.length + 1);
  });

  it("limits a sender's reminders over all gateways, and ends them with a ban or a deletion", async () => {
    const d = await deploy(await blocksFor(), { guests: { cron: true }, cron: { maxPerSender: 3 } });
    d.model.script = ({ messages }) =>
      messages.at(-1).role === "user"
        ? { calls: [{ name: "cron", args: { action: "add", message: "Stretch.", every: "1h" } }] }
        : textOf(messages.at(-1));
    const makers = (expected) =>
      eventually(() => {
        for (const { stores } of d.running())
          expect(
            stores
              .agent("main")
              .jobs.list()
              .map(({ maker }) => maker.sender.id)
              .sort(),
          ).toEqual(expected);
      });
    for (const [from, id] of ["1a", "1b", "1c", "1d", "2e", "2f", "3a", "4g", "5b"]) {
      const count = d.channel.texts().length;
      await d.dm("remind me", { from, peer: { kind: "group", id }, mentions: { bot: true } });
      await eventually(() => expect(d.channel.texts()).toHaveLength(count + 1));
    }
    expect(d.channel.texts("d")).toEqual([expect.stringContaining("may have 3 reminders")]);
    await makers(["1", "1", "1", "2", "2", "3", "4", "5"]);

    // After a restart no gateway has woken their sessions.
    await d.restart();
    for (const name of ["block", "unblock"]) await d.operate(name, { channel: "test", senderId: "1" });
    await makers(["2", "2", "3", "4", "5"]);
    for (const member of d.members) await member.reload({ channels: { test: { ...OPEN, denyFrom: ["2"] } } });
    await makers(["3", "4", "5"]);
    await d.operate("people/forget", { channel: "test", senderId: "3", yes: true });
    const { sessions } = await d.operate("sessions/delete", { key: "agent:main:test:group:g" });
    expect(sessions).toMatchObject([{ reminders: 1 }]);
    await makers(["5"]);
  });
}
