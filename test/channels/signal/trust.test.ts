import { expect, test } from "vitest";
import { signal } from "../../../channels/signal/definition.ts";
import { sendJson } from "../../support/http.ts";
import { ANA, BEN, BOT, failedSend, startSignal } from "../../support/peers/signal.ts";
import { scratchDir } from "../../support/scratch.ts";
import { failureOf, open, soon, started, startGatewayOn } from "../account.ts";
import { online, refusal } from "../online.ts";

const UNTRUSTED = {
  account: BOT.number,
  exception: { message: "Untrusted identity", type: "UntrustedIdentityException" },
  envelope: { sourceNumber: ANA.number, sourceUuid: ANA.uuid, timestamp: 17 },
};
const shown = ({ warnings }) => [...warnings.values()];

test("a message from somebody who has reinstalled is refused with advice, which stays until they get through", async () => {
  const peer = await started(startSignal());
  const settings = { account: BOT.number, transport: { cliPath: peer.program(scratchDir()).path } };
  const gateway = await (await open(signal, settings, {}, { accountId: "work" })).connect();
  peer.emit(UNTRUSTED);
  const refused = await soon(() => gateway.received[0]);
  expect(refused).toMatchObject({ peer: { kind: "direct", id: ANA.number }, sender: { id: ANA.number } });
  expect(refused.refusal).toContain(`"signal-cli -a ${BOT.number} trust -v <safety number> ${ANA.number}"`);
  expect(refused.refusal).toContain("transport.trustNewIdentities");
  expect(shown(gateway)).toEqual([refused.refusal]);

  peer.write("the same message, once trusted", { timestamp: 17 });
  expect((await soon(() => gateway.received[1])).id).not.toBe(refused.id);
  expect(shown(gateway)).toEqual([]);
});

test.each([
  ["external-native", failedSend(-4, "IDENTITY_FAILURE"), "--trust-new-identities always"],
  ["external-native", { error: { code: -4, message: "Failed to send message", data: null } }, "trust -v"],
  ["container", { status: 400, error: "Failed to send message due to untrusted identities" }, "PUT /v1/identities"],
])("a send to them fails with advice, which outlasts the connection (%s)", async (kind, failure, advice) => {
  const { peer, gateway, send, connect } = await online(signal, startSignal(kind));
  peer.failures.push(failure);
  expect(await failureOf(send(ANA.number, "hello"))).toMatchObject(refusal("permanent", advice));
  await failureOf(gateway.stop());
  const again = await connect();
  expect(shown(again)).toEqual([expect.stringContaining(`safety number of ${ANA.number}`)]);
  await send(ANA.number, "hello");
  expect(shown(again)).toEqual([]);
});

const results = [
  { recipientAddress: { number: ANA.number, uuid: ANA.uuid }, type: "SUCCESS" },
  { recipientAddress: { number: null, uuid: BEN.uuid }, type: "IDENTITY_FAILURE" },
];
const errors = { recipients: [{ uuid: BEN.uuid, reason: "IDENTITY_FAILURE" }] };

test.each([
  ["external-native", { result: { timestamp: 1, results } }],
  ["container", (response) => sendJson(response, 201, [{ timestamp: "1", errors }])],
])("a member of a group who is left out is warned of (%s)", async (kind, answer) => {
  const { peer, gateway, send } = await online(signal, startSignal(kind));
  peer.failures.push(answer);
  expect(await send("group:AbC=", "hello")).toEqual({ messageId: `1:${BOT.number}` });
  expect(shown(gateway)).toEqual([expect.stringContaining(`safety number of ${BEN.uuid}`)]);
});

test("the gateway keeps the advice as the message's reason, and sends its sender nothing", async () => {
  const peer = await started(startSignal());
  const { outcomeOf, verdict } = await startGatewayOn(signal, peer.settings);
  const message = { id: `17:${ANA.uuid}:untrusted` };
  peer.emit(UNTRUSTED);
  await outcomeOf(message);
  expect(verdict(message)).toMatchObject({ fate: "refused", reason: expect.stringContaining("trust -v") });
  expect(peer.sent).toEqual([]);
});

test("there are at most twenty such warnings", async () => {
  const { peer, gateway } = await online(signal, startSignal());
  for (let index = 10; index < 40; index++)
    peer.emit({ ...UNTRUSTED, envelope: { sourceNumber: `+155500011${index}` } });
  await soon(() => gateway.received.length === 30);
  expect(shown(gateway)).toHaveLength(20);
});

test("the setting is said to be ignored where the daemon is not the gateway's", async () => {
  const peer = await startSignal();
  const transport = { ...peer.settings.transport, trustNewIdentities: "always" };
  expect(shown((await online(signal, peer, { transport })).gateway)).toEqual([expect.stringContaining("is ignored")]);
});
