/** `stopped` is what service managers use for a program that is not running. */
export const EXIT = { ok: 0, failed: 1, misused: 2, stopped: 3 };
