import { expect, it, onTestFinished } from "vitest";
import { slack } from "../../../channels/slack/definition.ts";
import { startSlack } from "../../support/peers/slack.ts";
import { open } from "../account.ts";
import { connected } from "./harness.ts";

const WAIVED = { reactionNotifications: "off", slashCommand: { enabled: false } };

it.each([
  [["chat:write"], {}, ["no reactions, since the app lacks the scope reactions:read", "the scope commands"]],
  [["chat:write", "reactions:read"], {}, ["no slash commands, since the app lacks the scope commands"]],
  [["commands", "reactions:read"], {}, []],
  [["chat:write"], WAIVED, []],
  [undefined, {}, []],
])("an app with the scopes %j and the settings %j is warned of %j", async (scopes, settings, expected) => {
  const api = await startSlack({ scopes });
  onTestFinished(api.close);
  const { adapter } = await open(slack, { ...api.settings, ...settings });
  const link = await connected(adapter);
  expect([...link.warnings.values()]).toEqual(expected.map((words) => expect.stringContaining(words)));
});
