import { expect, it } from "vitest";
import { deleteOldEntries } from "../../src/operator/deletion/old-entries.ts";
import { OPERATIONS } from "../../src/operator/operations.ts";
import { eventually } from "../hosts/deployment.ts";
import { dm, inRoom } from "../support/messages.ts";
import { residue } from "../support/residue.ts";
import { answered, delay, holderOf, useCluster } from "./support/members.ts";
import { patiently } from "./support/processes.ts";

const { start } = useCluster();
const ADA = { id: "5550001", name: "Adalind" };
const [OWN, ROOM] = [`agent:main:test:direct:${ADA.id}`, "agent:main:test:group:room"];
const HERS = ["zebrafish", "Adalind", "her-upload"];
const forget = ({ gateway }) =>
  OPERATIONS["people/forget"].run(gateway.operator, { channel: "test", senderId: ADA.id, yes: true });
const ask = (d, sender, text) => d.receive(inRoom("room", sender, text, { channel: "test", mentions: { bot: true } }));

async function startWithAda(gateways) {
  const d = await start({ session: { dmScope: "per-channel-peer" } }, {}, gateways);
  d.channel.files.set("f", Buffer.from("\0her-upload"));
  const attachments = [{ kind: "document", ref: "f" }];
  // Long enough for the session to have several pages.
  for (let turn = 0; turn < 4; turn++)
    await answered(
      d,
      await d.receive(dm(ADA.id, "zebrafish ".repeat(300), { channel: "test", sender: ADA, attachments })),
    );
  await answered(d, await ask(d, ADA, "zebrafish"));
  await answered(d, await ask(d, "bob", "aardvark"));
  for (const { stateDir } of d.members) expect(residue(stateDir, HERS)).not.toEqual([]);
  return d;
}

async function expectGone(d) {
  for (const { stateDir } of d.members) await patiently(() => expect(residue(stateDir, HERS)).toEqual([]));
  const { restate } = d.running()[0].host;
  const name = restate.nameOf("Partition");
  const values = await restate.query(`SELECT value_utf8 AS value FROM state WHERE service_name = '${name}'`);
  expect(JSON.stringify(values)).toContain("aardvark");
  expect(JSON.stringify(values)).not.toMatch(/zebrafish|Adalind/);
  await answered(d, await ask(d, "bob", "badger"));
  expect(JSON.stringify(d.model.requests.at(-1).messages)).toMatch(/aardvark.*badger/);
}

it("forgets a person in Restate's state and in every gateway's copy, also one that was stopped", async () => {
  const d = await startWithAda(3);
  const [, asked, stopped] = await holderOf(d, OWN);
  await d.crash(stopped);
  const [holder] = await holderOf(d, OWN);
  d.model.hold();
  const running = d.model.requests.length;
  await d.receive(dm(ADA.id, "zebrafish again", { channel: "test", sender: ADA }));
  await eventually(() => expect(d.model.requests).toHaveLength(running + 1));

  expect(holder).not.toBe(asked);
  expect(await forget(asked)).toMatchObject({
    isCluster: true,
    unfinished: [],
    sessions: [{ key: OWN }, { key: ROOM }],
  });
  expect([residue(asked.stateDir, HERS), d.model.requests.at(-1).signal.aborted]).toEqual([[], true]);
  await d.start(stopped);
  await expectGone(d);
});

it("finishes a deletion whose gateway died in the middle of it", async () => {
  const d = await startWithAda(2);
  const [, asked] = await holderOf(d, ROOM);
  const late = delay("ask", `"name":"erase","scope":"${ROOM}"`);
  forget(asked).catch(() => {});
  await late.reached();
  await d.crash(asked);
  expect(residue(asked.stateDir, HERS)).not.toEqual([]);
  await d.start(asked);
  await expectGone(d);
});

it("deletes old transcript entries on the gateway that holds them", async () => {
  const d = await startWithAda(2);
  const [holder, other] = await holderOf(d, OWN);
  await other.gateway.host.writer.request(OWN, deleteOldEntries, { cutoff: Date.now() });
  for (const { gateway } of [holder, other])
    await eventually(() => expect(gateway.stores.agent("main").transcript.from(OWN, 0)).toEqual([]));
});
