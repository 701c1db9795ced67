// A process that measures one subject, and prints its figures.
import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { REQUESTS, STREAMS } from "./subjects.ts";

const AT_ONCE = 8;
const { kind, name, url, calls, expected } = JSON.parse(process.argv[2]);

async function cpuMsOf(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

let call;
const firstMs = await cpuMsOf(async () => {
  call = await { REQUESTS, STREAMS }[kind][name](url);
  assert.deepEqual(await call(), expected);
  // Other threads may still be compiling.
  await sleep(1000);
});
const rssMb = process.memoryUsage().rss / 2 ** 20;
const inTurn = async () => {
  for (let made = 0; made < calls / AT_ONCE; made++) await call();
};
const eachMs = (await cpuMsOf(() => Promise.all(Array.from({ length: AT_ONCE }, inTurn)))) / calls;
console.log(
  JSON.stringify({ "load and first call, CPU ms": firstMs, "RSS then, MB": rssMb, "a call, CPU ms": eachMs }),
);
process.exit();
