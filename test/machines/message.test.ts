import { expect, test } from "vitest";
import { agentText, commandText } from "../../machines/message.ts";

test.each([
  [{ BodyForAgent: "agent", BodyForCommands: "cmd", CommandBody: "legacy", Body: "body" }, "agent", "cmd"],
  [{ CommandBody: "legacy", RawBody: "raw", Body: "body" }, "legacy", "legacy"],
  [{ RawBody: "raw", Body: "body" }, "raw", "raw"],
  [{ BodyForCommands: "cmd", Body: "body" }, "body", "cmd"],
  [{ BodyForAgent: "", Body: "body" }, "", "body"],
  [{}, "", ""],
])("%j gives the model %j and the command parser %j", (message, forAgent, forCommands) => {
  expect([agentText(message), commandText(message)]).toEqual([forAgent, forCommands]);
});
