import { expect, test } from "vitest";
import { silenceSettings } from "../../../src/rules/silence.ts";
import { configOf } from "../../support/config.ts";

test.each([
  ["direct", "automatic", false, false],
  ["group", "automatic", true, true],
  ["channel", "automatic", true, true],
  ["internal", "automatic", true, true],
  ["direct", "message_tool", false, true],
  ["group", "message_tool", false, true],
])("by default a %s turn under %s has guidance %s and empty-as-silence %s", (kind, mode, guidance, empty) => {
  expect(silenceSettings(configOf(), "slack", kind, mode)).toMatchObject({
    tokenGuidance: guidance,
    emptyIsSilence: empty,
  });
});

test.each([
  ["irc", "group", false],
  ["irc", "internal", true],
  ["slack", "channel", true],
  ["slack", "internal", false],
])("a surface overrides the defaults: on %s, silence for %s is %s", (channel, kind, allowed) => {
  const config = configOf({
    agents: { defaults: { silentReply: { group: "disallow" } } },
    surfaces: { slack: { silentReply: { group: "allow", internal: "disallow" } } },
  });
  expect(silenceSettings(config, channel, kind, "automatic")).toMatchObject({
    tokenGuidance: allowed,
    emptyIsSilence: allowed,
  });
});
