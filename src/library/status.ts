import { unlessDamaged } from "../../storage/damage.ts";
import type { Gateway } from "../gateway.ts";
import {
  type Backlog,
  backlogIn,
  isHealthy,
  type LiveStatus,
  liveStatus,
  type ScheduleStatus,
  scheduleStatus,
  storageStatus,
} from "../operator/status.ts";

/** What `chartroom status` shows. */
export interface Status extends LiveStatus, Backlog, ScheduleStatus {
  /** It is `degraded` while a channel, a model or the storage is in trouble. */
  state: "healthy" | "degraded";
}

export async function statusOf({ host, stores, live, setups, outages }: Gateway): Promise<Status> {
  const count = (): Backlog => backlogIn(stores.openAll(), (_, read) => unlessDamaged(read));
  // While nothing can be stored, a cluster cannot be read either.
  const backlog = host.isFailing ? count() : await host.reader.read("all", count);
  const storage = storageStatus(host.isFailing, stores.health.faults());
  const status = liveStatus(live.getSnapshot().context, setups.current.runtime, storage, outages.list());
  const schedules = scheduleStatus(setups.current.config);
  return structuredClone({ state: isHealthy(status) ? "healthy" : "degraded", ...status, ...backlog, ...schedules });
}
