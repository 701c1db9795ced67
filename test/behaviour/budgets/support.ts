import { OPEN, startGateway } from "../../support/harness.ts";
import { createScriptedModel } from "../../support/scripted-model.ts";

export const HOUR = 3_600_000;

/** A call of the scripted model is 10 tokens in and 5 out, which at this price is two cents. */
export const pricedModel = (options) =>
  Object.assign(createScriptedModel(options), { price: { input: 1000, output: 2000 } });

/** An open bot with a session for each sender, whose owner is `boss`. Its clock starts at noon UTC on 1 January. */
export async function startWithBudgets(budgets, config = {}, options = {}) {
  const whole = {
    channels: { test: OPEN },
    session: { dmScope: "per-channel-peer" },
    commands: { ownerAllowFrom: ["test:boss"] },
    guests: {},
    budgets,
    ...config,
  };
  return Object.assign(await startGateway(whole, { models: [pricedModel()], ...options }), { config: whole });
}

export const TWO_AGENTS = {
  agents: { entries: { main: { default: true }, sales: {} } },
  bindings: [{ agentId: "sales", match: { channel: "test", peer: { kind: "group", id: "shop" } } }],
};
export const inShop = { room: "shop", mention: true };
