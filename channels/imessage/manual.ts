import type { Manual } from "../manual.ts";

export const manual: Manual = {
  name: "iMessage",
  position: 6,
  keys: {
    cliPath: ["The program to start", "`imsg`"],
    dbPath: ["The Messages database", "that of `imsg`"],
    remoteHost: ["The Mac to copy attachments from, if `cliPath` reaches it over SSH"],
    service: ["How to send to a number or an address", "`auto`"],
    includeAttachments: ["Whether files that people send are read", "`false`"],
  },
  fields: [],
  next: "Install imsg on this Mac, and give it Full Disk Access.",
};
