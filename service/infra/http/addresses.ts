import dns from "node:dns";
import { BlockList, isIP, type LookupFunction } from "node:net";

export class PrivateAddress extends Error {}

/** IANA's ranges for special use: private, loopback, link-local, carrier NAT, examples, multicast and the like. */
const SPECIAL_V4 = [
  ["0.0.0.0", 8],
  ["10.0.0.0", 8],
  ["100.64.0.0", 10],
  ["127.0.0.0", 8],
  ["169.254.0.0", 16],
  ["172.16.0.0", 12],
  ["192.0.0.0", 24],
  ["192.0.2.0", 24],
  ["192.88.99.0", 24],
  ["192.168.0.0", 16],
  ["198.18.0.0", 15],
  ["198.51.100.0", 24],
  ["203.0.113.0", 24],
  ["224.0.0.0", 3],
] as const;
/** Within global unicast: Teredo and other protocols, examples, and 6to4. */
const SPECIAL_V6 = [
  ["2001::", 23],
  ["2001:db8::", 32],
  ["2002::", 16],
  ["3fff::", 20],
] as const;
/** A network with only IPv6 reaches each IPv4 address under this prefix. */
const NAT64 = "64:ff9b::";

export function isPublicAddress(address: string): boolean {
  const [special, global] = [new BlockList(), new BlockList()];
  for (const [start, bits] of SPECIAL_V4) {
    special.addSubnet(start, bits, "ipv4");
    special.addSubnet(NAT64 + start, 96 + bits, "ipv6");
  }
  if (isIP(address) === 4) return !special.check(address, "ipv4");
  for (const [start, bits] of SPECIAL_V6) special.addSubnet(start, bits, "ipv6");
  global.addSubnet("2000::", 3, "ipv6");
  global.addSubnet(NAT64, 96, "ipv6");
  return global.check(address, "ipv6") && !special.check(address, "ipv6");
}

/** A socket's `lookup`, which fails unless every address of the name is public. */
export const lookUpPublic: LookupFunction = (name, options, done) => {
  dns.lookup(name, options, (error, found, family) => {
    if (error) return done(error, found, family);
    const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
    done(addresses.every(isPublicAddress) ? null : new PrivateAddress(), found, family);
  });
};

/** A name that does not resolve passes, since behind a proxy only the proxy may know public names. */
export function refusePrivate(host: string): Promise<void> {
  return new Promise((resolve, reject) =>
    lookUpPublic(host, { all: true }, (error) => (error instanceof PrivateAddress ? reject(error) : resolve())),
  );
}
