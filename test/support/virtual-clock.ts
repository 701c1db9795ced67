export { createVirtualClock } from "../../src/testing/virtual-clock.ts";
