import { describeBehaviour } from "./behaviour.ts";
import { describeEvents } from "./events.ts";
import { describeLoad } from "./load.ts";

describeBehaviour(() => [undefined]);
describeLoad(() => [undefined]);
describeEvents(() => [undefined]);
