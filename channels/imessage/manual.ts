import type { Manual } from "../manual.ts";

export const manual: Manual = {
  name: "iMessage",
  position: 6,
  keys: {
    cliPath: ["The program, which is run as `<cliPath> rpc`", "`imsg`"],
    dbPath: ["The Messages database", "that of `imsg`"],
    remoteHost: [
      "A remote Mac, as `host` or `user@host`. Files go to and from it over `ssh`, which must need no password",
    ],
    service: ["How to send to a number or an address", "`auto`"],
    includeAttachments: [
      "Whether files that people send are read. Otherwise each arrives as `[attachment]`",
      "`false`",
    ],
  },
  fields: [],
  next: "Install imsg on this Mac, and give it Full Disk Access.",
};
