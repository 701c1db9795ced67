import { describeBehaviour } from "./behaviour.ts";
import { describeEvents } from "./events.ts";
import { describeLoad } from "./load.ts";
import { describePeople } from "./people.ts";

describeBehaviour(() => [undefined]);
describeLoad(() => [undefined]);
describeEvents(() => [undefined]);
describePeople(() => [undefined]);
