import type { z } from "zod";
import type { Clock } from "../clock.ts";
import type { Deleter } from "./deletion/deleter.ts";
import type { RetryPorts } from "./retry.ts";
import type { SendPorts } from "./send.ts";

interface BanPorts {
  /** Applies the bans to what this gateway has under way. */
  stopBanned(): Promise<void>;
}

export type OperationPorts = SendPorts & RetryPorts & BanPorts & { clock: Clock } & { deleter: Deleter };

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
