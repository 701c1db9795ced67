import { describeBehaviour } from "./behaviour.ts";
import { describeLoad } from "./load.ts";

describeBehaviour(() => [undefined]);
describeLoad(() => [undefined]);
