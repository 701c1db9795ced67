import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { traitsOf } from "../../channels/registry.ts";
import { CAPABILITY_CHECKS } from "./capabilities.ts";
import { ask, type Check, type NamedCheck, needs } from "./check.ts";
import type { ContractPeer, ContractSubject } from "./peer.ts";
import { Rig } from "./rig.ts";

export type { CheckId, ContractPeer, ContractSubject } from "./peer.ts";

/** Time for an acknowledgement that came too early to reach the peer. */
const ACK_TRAVEL_MS = 150;
/** A timer may fire this much ahead of the wall clock. */
const TIMER_SLACK_MS = 10;

/** The model was asked exactly these things, and the person got exactly these replies. */
async function assertTalk(rig: Rig, peer: ContractPeer, asked: string[], replies: string[]): Promise<void> {
  await rig.until("the replies to reach the person", async () => (await peer.replies()).length >= replies.length);
  assert.deepEqual(await peer.replies(), replies);
  assert.equal(rig.prompts.length, asked.length, "the number of requests to the model");
  asked.forEach((text, index) => assert.ok(rig.prompts[index]?.includes(text), `request ${index + 1} lacks "${text}"`));
}

const receive: Check = async (rig, peer) => {
  const question = "Is 1 < 2 & 3 > 2, café 你好 👋?";
  const answer = "Yes: 1 < 2 & 3 > 2, café 你好 👋";
  rig.answers.push(answer);
  await rig.connect();
  await ask(rig, peer, question);
  await assertTalk(rig, peer, [question], [answer]);
};

const redelivery: Check = async (rig, peer) => {
  needs(peer, "redeliver");
  await rig.connect();
  await ask(rig, peer, "first");
  await peer.redeliver();
  await ask(rig, peer, "second");
  await rig.crash();
  await rig.connect();
  await peer.redeliver();
  await ask(rig, peer, "third");
  await assertTalk(rig, peer, ["first", "second", "third"], ["answer 1", "answer 2", "answer 3"]);
};

const crash: Check = async (rig, peer) => {
  await rig.connect();
  await ask(rig, peer, "before");
  rig.wiretap.isHolding = true;
  await peer.write("interrupted");
  await rig.until("the adapter to hand the message over", () => rig.wiretap.held > 0);
  await sleep(ACK_TRAVEL_MS);
  await rig.crash();
  rig.wiretap.isHolding = false;

  await rig.connect();
  const recovered = rig.subject.losesOnCrash === undefined ? ["interrupted"] : [];
  await rig.until("the platform to deliver it again", () => rig.count("answered") > recovered.length);
  await ask(rig, peer, "after");
  const asked = ["before", ...recovered, "after"];
  const replies = asked.map((_, index) => `answer ${index + 1}`);
  await assertTalk(rig, peer, asked, replies);
};

const reconnect: Check = async (rig, peer) => {
  needs(peer, "disconnect");
  await rig.connect();
  await ask(rig, peer, "before");
  await peer.disconnect();
  await rig.until("a new connection", () => rig.wiretap.connections > 1);
  await ask(rig, peer, "after");
  await assertTalk(rig, peer, ["before", "after"], ["answer 1", "answer 2"]);
};

const longReply: Check = async (rig, peer) => {
  const { id, traits } = rig.subject.definition;
  const limit = traitsOf(id, traits).textLimit.default;
  const words = Array.from({ length: Math.ceil(limit / 4) }, (_, index) => `wörd${String(index).padStart(4, "0")}`);
  rig.answers.push(words.join(" "));
  await rig.connect();
  await ask(rig, peer, "at length");
  await rig.until("the last word", async () => (await peer.replies()).join(" ").endsWith(words.slice(-1).join("")));
  const replies = await peer.replies();
  assert.deepEqual(replies.join(" ").split(/\s+/), words);
  for (const { length } of replies) assert.ok(length <= limit, `a message of ${length} characters is over ${limit}`);
};

const rateLimit: Check = async (rig, peer) => {
  needs(peer, "limitNextSend");
  await rig.connect();
  const waitMs = await peer.limitNextSend();
  await ask(rig, peer, "busy");
  await assertTalk(rig, peer, ["busy"], ["answer 1"]);
  const [first, second] = rig.wiretap.sends;
  assert.equal(first?.failure, "transient", "the adapter leaves the retry to the gateway");
  assert.ok(second && second.at - first.at >= waitMs - TIMER_SLACK_MS, `the retry did not wait ${waitMs} ms`);
};

const permanentError: Check = async (rig, peer) => {
  needs(peer, "refuseNextSend");
  await rig.connect();
  await peer.refuseNextSend();
  await peer.write("refused");
  await rig.until("the fate `failed`", () => rig.count("failed") > 0);
  await ask(rig, peer, "next");
  await assertTalk(rig, peer, ["refused", "next"], ["answer 2"]);
  const failures = rig.wiretap.sends.map(({ failure }) => failure);
  assert.deepEqual(failures, ["permanent", undefined]);
};

const badCredentials: Check = async (rig, peer) => {
  needs(peer, "badCredentials");
  await rig.start(peer.badCredentials);
  await rig.until("the state `refused`", () => rig.health?.state === "refused");
  assert.ok(rig.health?.problem, "the account's health says what is wrong");
  const shown = [rig.health.problem, ...rig.logLines].join("\n");
  for (const [key, value] of Object.entries(peer.badCredentials)) {
    if (!/token|secret|password/i.test(key) || typeof value !== "string") continue;
    assert.ok(!shown.includes(value), `the value of ${key} is in the log or the account's health`);
  }
};

const CHECKS: readonly NamedCheck[] = [
  { id: "receive", name: "answers a message, with its text intact both ways", check: receive },
  { id: "redelivery", name: "answers a redelivered message once, also after a restart", check: redelivery },
  { id: "crash", name: "answers a message that a crash stopped short of the commit", check: crash },
  { id: "reconnect", name: "goes on after the connection breaks", check: reconnect },
  { id: "longReply", name: "sends a long reply whole, in order and within the limit", check: longReply },
  { id: "rateLimit", name: "waits out a rate limit and sends once", check: rateLimit },
  {
    id: "permanentError",
    name: "gives up a reply that is refused for good, and sends the next",
    check: permanentError,
  },
  { id: "badCredentials", name: "reports refused credentials without showing them", check: badCredentials },
  ...CAPABILITY_CHECKS,
];

export interface ContractCheck {
  name: string;
  /** Why it does not apply. Have the test runner skip it. */
  skip?: string;
  /** Rejects with an `AssertionError` if the adapter breaks the contract. */
  run(): Promise<void>;
}

/**
 * What every adapter has to pass, and the checks of each capability that its traits claim or that `cannot` declines.
 * Each check runs it in a gateway of its own, against a fresh peer.
 */
export function contractChecks(subject: ContractSubject): ContractCheck[] {
  const { definition, cannot = {}, losesOnCrash } = subject;
  const traits = traitsOf(definition.id, definition.traits);
  const applying = CHECKS.filter(({ id, isClaimed }) => !isClaimed || isClaimed(traits) || id in cannot);
  return applying.map(({ id, name, check }) => ({
    name: id === "crash" && losesOnCrash ? `loses only the message that a crash interrupts (${losesOnCrash})` : name,
    skip: cannot[id],
    run: () => Rig.use(subject, check),
  }));
}
