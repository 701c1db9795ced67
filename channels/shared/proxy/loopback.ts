const LOOPBACK = /^(?:(?:.+\.)?localhost\.?|(?:::ffff:)?127(?:\.\d+){3}|::ffff:7f\w\w:\w+|0\.0\.0\.0|::1?)$/i;

/** Whether a host means this machine. A proxy would take it to mean its own. */
export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}
