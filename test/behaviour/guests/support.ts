import { expect } from "vitest";
import { OPEN, startGateway } from "../../support/harness.ts";
import { textOf } from "../../support/scripted-model.ts";

/** The one sender whom the config names. */
export const MEMBER = "7";

/** A bot that is open to strangers, with a session for each. */
export const startPublicBot = (config = {}, options = {}) =>
  startGateway(
    {
      guests: {},
      session: { dmScope: "per-channel-peer" },
      channels: { test: { ...OPEN, allowFrom: ["*", MEMBER] }, other: OPEN },
      ...config,
    },
    options,
  );

export async function answered(h, sending) {
  const message = await sending;
  await expect.poll(() => h.fate(message), { interval: 5 }).toBe("answered");
  return message;
}

/** Has the model make one call in the turn that `write` starts, and returns what it is told. */
export async function resultOf(h, name, args, write = () => h.dm("go")) {
  h.model.queue({ calls: [{ name, args }] }, "done");
  await answered(h, write());
  return textOf(h.model.requests.at(-1).messages.at(-1));
}
