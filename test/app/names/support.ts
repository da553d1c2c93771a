import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { highwater } from "../../support/process.ts";

/** Runs a command against the service, with a token minted from its data. */
export const command = (service, ...args) => highwater([...args, "--url", service.url, "--data", service.data]);

/** Gives what it printed. */
export async function passes(running) {
  const { status, text } = await running;
  expect(status, text).toBe(0);
  return text;
}

export { post } from "../actions/support.ts";

export const mirrorsOf = ({ data }) => readdirSync(join(data, "mirrors"));

/** A page's text, without the addresses and form values that hold stored names. */
export async function pageText({ service, token }, path) {
  const response = await fetch(service.url + path, { headers: { authorization: `Bearer ${token}` } });
  expect(response.status, path).toBe(200);
  return (await response.text()).replace(/<[^>]*>/g, " ");
}
