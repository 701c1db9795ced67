import type { JobPage } from "../../../visualizations/console/job-protocol.ts";
import type { Gateway } from "../../gateway.ts";
import { jobScopes, readingJobs } from "../../operator/jobs/operations.ts";
import { jobPage, jobQuery } from "../../operator/jobs/reading.ts";
import type { View } from "./watch.ts";

/** One page of the jobs. Where there are more, only a change to one on it is announced, and a recheck finds the rest. */
export function jobsView({ operator, stores, host, feed }: Gateway, params: unknown): View<JobPage> {
  const query = jobQuery.parse(params);
  let shown: JobPage | undefined;
  const read = (): JobPage => (shown = jobPage(stores.agents(), operator.config(), query));
  return {
    subscribe(changed) {
      const listener = ({ sessionKey }: { sessionKey: string }): void => {
        // That filter reads every row, which is too much to do at each change.
        if (query.failing) return;
        if (shown?.jobs.length === shown?.total || shown?.jobs.some((job) => job.sessionKey === sessionKey)) changed();
      };
      feed.on("job", listener);
      const cancels = jobScopes(operator).map((scope) => host.reader.follow(scope));
      return () => {
        feed.off("job", listener);
        for (const cancel of cancels) cancel();
      };
    },
    read: () => (shown ? read() : readingJobs(operator, read)),
  };
}
