import { afterAll, beforeAll } from "vitest";
import { describeBans } from "../hosts/bans.ts";
import { describeBehaviour } from "../hosts/behaviour.ts";
import { describeBudgets } from "../hosts/budgets.ts";
import { describeEvents } from "../hosts/events.ts";
import { describeGuests } from "../hosts/guests.ts";
import { describeJobOperations } from "../hosts/job-operations.ts";
import { describeLoad } from "../hosts/load.ts";
import { describePairing } from "../hosts/pairing.ts";
import { describePeople } from "../hosts/people.ts";
import { describeTurnWebhooks } from "../hosts/turn-webhooks.ts";
import { clusterBlocks } from "./support/balancer.ts";
import { startRestate } from "./support/restate.ts";

let restate;
beforeAll(async () => void (restate = await startRestate(1, { streams: 2 })));
afterAll(() => restate?.close());

describeBehaviour(() => clusterBlocks(restate, 2));
describeLoad(() => clusterBlocks(restate, 2));
describeEvents(() => clusterBlocks(restate, 2));
describeJobOperations(() => clusterBlocks(restate, 2));
describePairing(() => clusterBlocks(restate, 2));
describePeople(() => clusterBlocks(restate, 2));
describeTurnWebhooks(() => clusterBlocks(restate, 2));
describeBans(() => clusterBlocks(restate, 2));
describeGuests(() => clusterBlocks(restate, 2));
describeBudgets(() => clusterBlocks(restate, 2));
