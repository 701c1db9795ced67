// `chartroom/testing`: stand-ins for what is around a gateway, and checks of what is plugged into it. It needs no
// particular test runner.
export { type Recording, type Replay, replay } from "../operator/replay.ts";
export { type ContractCheck, contractChecks, type ContractPeer, type ContractSubject } from "./contract.ts";
export { createScriptedModel, type ScriptedModel, type ScriptedReply } from "./scripted-model.ts";
export { createTestChannel, type TestChannel } from "./test-channel.ts";
export { createVirtualClock, type VirtualClock } from "./virtual-clock.ts";
