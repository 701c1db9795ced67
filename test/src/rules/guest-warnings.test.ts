import { expect, it } from "vitest";
import { parseConfig } from "../../../src/config/parse.ts";
import { ChannelRegistry } from "../../../channels/registry.ts";
import { sharedRoomWarnings } from "../../../src/rules/guest-warnings.ts";
import { createTestChannel } from "../../support/test-channel.ts";

const channels = new ChannelRegistry([createTestChannel("telegram").definition]);

it.each([
  [1, "main", { groupPolicy: "open" }],
  [1, "main", { groups: { "-1": { allowFrom: ["*"] } } }],
  [0, "main", { groupAllowFrom: ["5"] }],
  [0, "main", { groupPolicy: "open", enabled: false }],
  [0, "per-group", { groupPolicy: "open" }],
])("gives %i warnings of guests in the main session, with groupScope %s and %j", (count, groupScope, telegram) => {
  const { config } = parseConfig({ session: { groupScope }, channels: { telegram } }, { channels });
  expect(sharedRoomWarnings(config)).toHaveLength(count);
});
