import { expect, it, vi } from "vitest";
import { MAX_VALUE_BYTES } from "../../src/cluster/protocol.ts";
import { eventually } from "../hosts/deployment.ts";
import { calling, createTool } from "../support/tools.ts";
import { answered, holderOf, useCluster } from "./support/members.ts";

const KEY = "agent:main:main";
const { start } = useCluster();

const storeOf = ({ gateway }) => gateway.stores.agent("main");

const returning = (bytes) => {
  const media = [{ kind: "document", mimeType: "application/pdf", data: "A".repeat(bytes) }];
  return createTool("export", { output: { media } });
};

it("carries a file that is just within its limit, and hands it to the next holder", { timeout: 90_000 }, async () => {
  const bytes = MAX_VALUE_BYTES - 100_000;
  const d = await start({}, { tools: [returning(bytes)], unread: true });
  const [holder, other] = await holderOf(d, KEY);
  d.model.queue(calling("export"), "Here it is");
  await d.dm("export it");
  await vi.waitFor(
    () => expect(d.channel.sent.map(({ media }) => media?.data.length)).toEqual([undefined, bytes]),
    60_000,
  );
  await eventually(() => expect(storeOf(holder).outbox.unsentCount()).toBe(0));
  await holder.gateway.stop();
  holder.gateway = undefined;
  await d.dm("next");
  await eventually(() => expect(d.channel.sent).toHaveLength(3));
  expect(storeOf(other).db.all("SELECT length(bytes) AS size FROM files")).toEqual([{ size: bytes * 0.75 }]);
});

it("sets a turn aside whose result is past the limit, and goes on", async () => {
  const d = await start({}, { tools: [returning(MAX_VALUE_BYTES)] });
  d.model.queue(calling("export"));
  const message = await d.dm("export it");
  await eventually(() =>
    expect(d.why(message)).toMatchObject([{ fate: "set_aside", reason: expect.stringContaining("28 MiB") }]),
  );
  await answered(d, await d.dm("next"));
});
