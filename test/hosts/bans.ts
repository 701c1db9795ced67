import { expect, it } from "vitest";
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
}
