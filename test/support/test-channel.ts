export { createTestChannel } from "../../src/testing/test-channel.ts";
