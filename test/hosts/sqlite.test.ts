import { describeBans } from "./bans.ts";
import { describeBehaviour } from "./behaviour.ts";
import { describeBudgets } from "./budgets.ts";
import { describeEvents } from "./events.ts";
import { describeGuests } from "./guests.ts";
import { describeJobOperations } from "./job-operations.ts";
import { describeLoad } from "./load.ts";
import { describePairing } from "./pairing.ts";
import { describePeople } from "./people.ts";

describeBehaviour(() => [undefined]);
describeLoad(() => [undefined]);
describeEvents(() => [undefined]);
describeJobOperations(() => [undefined]);
describePairing(() => [undefined]);
describePeople(() => [undefined]);
describeBans(() => [undefined]);
describeGuests(() => [undefined]);
describeBudgets(() => [undefined]);
