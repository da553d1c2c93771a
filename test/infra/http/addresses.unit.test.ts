import { expect, test } from "vitest";
import { isPublicAddress } from "../../../service/infra/http/addresses.ts";

test.each([
  ["private", "10.1.2.3 172.16.0.0 172.31.255.255 192.168.1.1 fc00::1 fd12:3456::1 fec0::1"],
  ["loopback or unspecified", "127.0.0.1 127.255.0.9 0.0.0.0 ::1 ::"],
  ["link-local", "169.254.0.7 fe80::1 fe80::1%eth0"],
  ["behind a carrier's NAT", "100.64.0.0 100.127.255.255"],
  ["IPv4 within IPv6", "::ffff:10.0.0.1 ::ffff:7f00:1 ::ffff:8.8.8.8 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1"],
  ["multicast or reserved", "224.0.0.1 255.255.255.255 198.18.0.1 192.0.0.8 203.0.113.1 ff02::1 2001:db8::1"],
  ["no address", "example.com 1.2.3"],
])("not public: %s", (_, addresses) => {
  expect(addresses.split(" ").filter(isPublicAddress)).toEqual([]);
});

test("addresses just outside those ranges are public", () => {
  const addresses = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255";
  expect([...addresses.split(" "), "2600::1", "64:ff9b::b00:1"].filter((it) => !isPublicAddress(it))).toEqual([]);
});
