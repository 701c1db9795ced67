import { describeBehaviour } from "./behaviour.ts";

describeBehaviour(() => [undefined]);
