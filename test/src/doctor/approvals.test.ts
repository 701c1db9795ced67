import { expect, it } from "vitest";
import { findingsFor, telegram } from "./support.ts";

const OWNER = { commands: { ownerAllowFrom: ["telegram:55"] } };
const FILES = { mcp: { servers: { files: { command: "node" } } } };
const ASKS = { ...FILES, tools: { ask: ["files__write*"], media: { audio: { enabled: false } } } };
const problemsIn = async (config) =>
  (await findingsFor(config)).filter(({ check }) => check === "access").map(({ problem }) => problem);

it.each([
  ["nothing asks", telegram(), []],
  ["an owner can be asked", telegram({}, { ...ASKS, ...OWNER }), []],
  ["there is no approver", telegram({ groups: { "-1": { reviewReplies: true } } }), ["Nobody is told"]],
  [
    "an approver's channel is not set up",
    telegram({}, { ...ASKS, approvals: { approvers: ["discord:1"] } }),
    ["discord is not set up"],
  ],
  [
    "an approver is not heard",
    telegram({ dmPolicy: "disabled" }, { ...ASKS, ...OWNER }),
    ["cannot answer in a direct chat"],
  ],
  [
    "ask has what allow lacks",
    telegram({}, { ...OWNER, ...FILES, tools: { allow: ["files__read*", "a*"], ask: ["files__write*", "ab"] } }),
    ['"files__write*"'],
  ],
])("doctor, when %s", async (_, config, problems) => {
  expect(await problemsIn(config)).toEqual(problems.map((text) => expect.stringContaining(text)));
});
