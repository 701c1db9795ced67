import { afterAll, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { DraftKeeper } from "../../src/outbound/draft-keeper.ts";
import { onChannel, onScreen } from "../behaviour/replies/support.ts";
import { deploy, eventually } from "../hosts/deployment.ts";
import { clusterBlocks } from "./support/balancer.ts";
import { startRestate } from "./support/restate.ts";

let restate;
beforeAll(async () => void (restate = await startRestate(1)));
afterAll(() => restate?.close());

/** The first gateway shows a preview. The second has joined since. */
async function previewing() {
  const config = onChannel({ streaming: { mode: "partial" } });
  const d = await deploy(await clusterBlocks(restate, 2), config, { started: 1 });
  const drafts = () => d.running().flatMap(({ stores }) => stores.agent("main").outbox.drafts());
  await d.dm("/status");
  await eventually(() => expect(d.channel.sent).toHaveLength(1));
  d.model.hold();
  await d.dm("go");
  await eventually(() => expect(d.model.requests).toHaveLength(1));
  d.model.requests[0].onDelta({ type: "text", text: "Half" });
  await d.start(d.members[1]);
  await eventually(() => expect(drafts()).toHaveLength(2));
  return { d, left: () => [onScreen(d.channel).slice(1), drafts()] };
}

it("the gateway that takes a run over deletes its preview", async () => {
  const { d, left } = await previewing();
  await d.crash(d.members[0]);
  await eventually(() => expect(left()).toEqual([["re: go"], []]));
});

it("a preview is deleted though the gateway that showed it never releases it", async () => {
  const { d, left } = await previewing();
  const lost = vi.spyOn(DraftKeeper.prototype, "release").mockImplementationOnce(() => {});
  onTestFinished(() => lost.mockRestore());
  await d.dm("/stop");
  await eventually(() => expect(left()).toEqual([["Stopped."], []]));
});
