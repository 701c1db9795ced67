import ipaddr from "ipaddr.js";

// The only block of IPv6 that is allocated for use on the internet.
const GLOBAL_UNICAST = ipaddr.parseCIDR("2000::/3");

/** Whether this is an IP address on the open internet. IPv6 forms that tunnel to an IPv4 address are not. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(GLOBAL_UNICAST));
}
