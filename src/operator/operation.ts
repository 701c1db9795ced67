import type { z } from "zod";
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

export function operation<Input, Result>(
  input: z.ZodType<Input>,
  run: Operation<Input, Result>["run"],
): Operation<Input, Result> {
  return { input, run };
}
