import type { Section } from "./keys.ts";

export const SCHEDULE_SECTIONS: Section[] = [
  {
    title: "Schedules",
    prefix: "cron",
    keys: {
      enabled: [
        "`false` starts no job, reminder or heartbeat, and removes the `cron` tool. Stored jobs are kept",
        "`true`",
      ],
      skipMissedJobs: ["A repeating job does not make up for what fell due while the gateway was down", "`false`"],
      sessionRetention: ["How long the transcripts of fresh sessions are kept. `false` is for ever", "`24h`"],
      failureAlert: ["Who hears of a job that keeps failing"],
      "failureAlert.enabled": ["With `false` they hear only of a job that has been switched off for it", "`true`"],
      "failureAlert.after": ["How many failures in a row it takes", "2"],
      "failureAlert.channel": ["The channel of `to`"],
      "failureAlert.to": ["A chat to tell, as `chartroom send` takes it", "the owners"],
      "failureAlert.accountId": ["The account to write from", "the channel's default"],
      maxPerSender: [
        "How many enabled reminders one sender may have with an agent. At the limit, a disabled one is removed for a new one. In a cluster, adding in several chats at once can pass the limit by one for each chat",
        "20",
      ],
      minIntervalSeconds: [
        "The shortest time between any two runs of a reminder, checked when it is added. The default refuses `*/7 * * * *`, because minute 56 is four minutes before the hour",
        "300",
      ],
    },
  },
  {
    title: "Heartbeats",
    prefix: "agents.defaults.heartbeat",
    keys: {
      every: ["The interval, such as `30m`. A bare number is minutes, and `0m` is none", "no heartbeat"],
      agentId: ["The one agent that has the heartbeat", "every agent"],
      prompt: ["What the model is asked", "whether anything needs attention"],
      target: [
        "Who gets an alert: `owner`, `last`, `none`, or a channel's ID. `owner` is the first owner, or else the first sender in an `allowFrom`. `last` is the session's last chat, which under `dmScope: \"main\"` can be anybody's. Use `none` in place of OpenClaw's `heartbeatVisibility`",
        "`owner`",
      ],
      to: ["The chat, when `target` is a channel", "the session's last route"],
      accountId: ["The account to write from", "the channel's default"],
      directPolicy: ["With `block`, no alert goes to a direct chat", "`allow`"],
      activeHours: [
        "Heartbeats outside these hours are skipped, not moved. So a `24h` heartbeat that falls outside them never runs. Use a job for a time of day",
      ],
      "activeHours.start": ["The first minute, as `HH:MM`", "`00:00`"],
      "activeHours.end": ["The first minute after them. It may be before `start`", "`24:00`"],
      "activeHours.timezone": ["A zone, `local` for the machine's, or `user` for `userTimezone`", "`user`"],
      session: ["The key of the session that it runs in", "the main session"],
      isolatedSession: ["Each heartbeat has a fresh context", "`false`"],
      model: ["The model that answers it", "the session's"],
      timeoutSeconds: ["The longest run", "`agents.defaults.timeoutSeconds`, or else the interval, up to 600"],
    },
  },
];
