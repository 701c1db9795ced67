import type { Section } from "./keys.ts";

export const SCHEDULE_SECTIONS: Section[] = [
  {
    title: "Schedules",
    prefix: "cron",
    keys: {
      enabled: ["`false` starts no job, reminder or heartbeat, and keeps them all", "`true`"],
      skipMissedJobs: ["A repeating job does not make up for what fell due while the gateway was down", "`false`"],
      sessionRetention: ["How long the transcripts of fresh sessions are kept. `false` is for ever", "`24h`"],
      failureAlert: ["Who hears of a job that keeps failing"],
      "failureAlert.enabled": ["With `false` they hear only of a job that has been switched off for it", "`true`"],
      "failureAlert.after": ["How many failures in a row it takes", "2"],
      "failureAlert.channel": ["The channel of `to`"],
      "failureAlert.to": ["A chat to tell, as `chartroom send` takes it", "the owners"],
      "failureAlert.accountId": ["The account to write from", "the channel's default"],
      maxPerSender: ["How many reminders one sender may have with an agent", "20"],
      minIntervalSeconds: ["The shortest time between two runs of a reminder that repeats", "300"],
    },
  },
  {
    title: "Heartbeats",
    prefix: "agents.defaults.heartbeat",
    keys: {
      every: ["The interval, such as `30m`. A bare number is minutes, and `0m` is none", "no heartbeat"],
      agentId: ["The one agent that has the heartbeat", "every agent"],
      prompt: ["What the model is asked", "whether anything needs attention"],
      target: ["Who gets an alert: `owner`, `last`, `none`, or a channel's ID", "`owner`"],
      to: ["The chat, when `target` is a channel", "the session's last route"],
      accountId: ["The account to write from", "the channel's default"],
      directPolicy: ["With `block`, no alert goes to a direct chat", "`allow`"],
      activeHours: ["Heartbeats outside these hours are skipped"],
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
