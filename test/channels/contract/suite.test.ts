import { describe, expect, it } from "vitest";
import { ChannelError } from "../../../channels/contract.ts";
import { telegram } from "../../../channels/telegram/definition.ts";
import { contractChecks } from "../../../src/testing/contract.ts";
import { startTelegramPeer } from "./telegram-peer.ts";

const receiving = (receive) => (adapter) => ({
  listen: (link) => adapter.listen({ ...link, receive: (messages) => receive(link, messages) }),
});
const failingAs = (method, change) => (adapter) => ({
  [method]: (request) => adapter[method](request).catch((error) => Promise.reject(change(error))),
});

const FLAWS = [
  [
    "acknowledges before the commit",
    "a crash stopped",
    receiving(async (link, messages) => void link.receive(messages)),
    /deliver it again/,
  ],
  [
    "drops message IDs",
    "redelivered",
    receiving((link, messages) => link.receive(messages.map((message) => ({ ...message, id: undefined })))),
    /answer [34]|request/,
  ],
  [
    "cuts a long chunk",
    "long reply",
    (adapter) => ({
      send: (request) => adapter.send({ ...request, content: { text: request.content.text.slice(9), spans: [] } }),
    }),
    /wörd0000/,
  ],
  [
    "ignores the wait that was asked for",
    "rate limit",
    failingAs("send", ({ failure, message }) => new ChannelError(failure, message, 1)),
    /did not wait 1000 ms/,
  ],
  ["takes every failure for a passing one", "refused for good", failingAs("send", () => new Error("no")), /`failed`/],
  [
    "shows its token",
    "credentials",
    failingAs("listen", () => new ChannelError("auth", "7000001:not-the-token was refused")),
    /botToken is in the log/,
  ],
];

describe("the contract suite", () => {
  it.for(FLAWS)("fails an adapter that %s", async ([, checkName, flaw, complaint]) => {
    const open = (account) => telegram.open(account).then((adapter) => ({ ...adapter, ...flaw(adapter) }));
    const checks = contractChecks({
      definition: { ...telegram, open },
      startPeer: startTelegramPeer,
      patienceMs: 2500,
    });

    await expect(checks.find(({ name }) => name.includes(checkName)).run()).rejects.toThrow(complaint);
  });

  it("fails a peer that lacks a means without saying why", async () => {
    const startPeer = async () => ({ ...(await startTelegramPeer()), disconnect: undefined });
    const check = contractChecks({ definition: telegram, startPeer }).find(({ name }) => name.includes("connection"));

    await expect(check.run()).rejects.toThrow("The peer has no disconnect");
  });
});
