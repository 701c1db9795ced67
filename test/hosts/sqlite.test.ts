import { describeBans } from "./bans.ts";
import { describeBehaviour } from "./behaviour.ts";
import { describeBudgets } from "./budgets.ts";
import { describeEvents } from "./events.ts";
import { describeGuests } from "./guests.ts";
import { describeLoad } from "./load.ts";
import { describePairing } from "./pairing.ts";
import { describePeople } from "./people.ts";
import { describeTurnWebhooks } from "./turn-webhooks.ts";

describeBehaviour(() => [undefined]);
describeLoad(() => [undefined]);
describeEvents(() => [undefined]);
describePairing(() => [undefined]);
describePeople(() => [undefined]);
describeTurnWebhooks(() => [undefined]);
describeBans(() => [undefined]);
describeGuests(() => [undefined]);
describeBudgets(() => [undefined]);
