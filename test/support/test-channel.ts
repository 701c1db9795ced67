import { createTestChannel } from "../../src/testing/test-channel.ts";

export { createTestChannel };

/** One whose adapter says, by `locate`, which chat a target leads to. */
export function createLocatingChannel(locate, options) {
  const channel = createTestChannel("test", options);
  const { open } = channel.definition;
  channel.definition.open = async (account) => ({ ...(await open(account)), locate });
  return channel;
}
