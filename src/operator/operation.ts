import { z } from "zod";
import type { ChatPorts } from "../agent/chats.ts";
import type { Setups } from "../agent/setups.ts";
import type { Clock } from "../clock.ts";
import type { JobRunner } from "../schedules/runner.ts";
import type { Deleter } from "./deletion/deleter.ts";
import type { RetryPorts } from "./retry.ts";
import type { SendPorts } from "./send.ts";

interface BanPorts {
  /** Applies the bans to what this gateway has under way. */
  stopBanned(): Promise<void>;
}

interface JobPorts extends ChatPorts {
  setups: Setups;
  jobs: Pick<JobRunner, "runNow">;
}

export type OperationPorts = SendPorts & RetryPorts & BanPorts & JobPorts & { clock: Clock } & { deleter: Deleter };

export interface Operation<Input, Result> {
  input: z.ZodType<Input>;
  run(ports: OperationPorts, input: Input): Promise<Result>;
}

/** Whether its `by` names who acts. That of `usage` lists what to group by. */
export const isSigned = ({ input }: Operation<unknown, unknown>): boolean =>
  input instanceof z.ZodObject && z.safeParse((input.shape as z.ZodRawShape).by ?? z.never(), "a name").success;

export function operation<Input, Result>(
  input: z.ZodType<Input>,
  run: Operation<Input, Result>["run"],
): Operation<Input, Result> {
  return { input, run };
}
