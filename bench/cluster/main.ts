// Started by launch.ts, with a benchmark's name and its options as JSON.
import { cluster } from "./cost.ts";
import { failover } from "./failover.ts";
import { join } from "./join.ts";
import { shapes } from "./shapes.ts";

const [name, options] = process.argv.slice(2);
await { cluster, shapes, join, failover }[name](JSON.parse(options));
