import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { codeOf, messageOf, UserError } from "../../core/errors.ts";

export interface Address {
  host: string;
  port: number;
}

export function parseAddress(text: string): Address {
  const [, bracketed, plain, port] = /^(?:\[([^\]]+)\]:|([^:]*):)?(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) {
    throw new UserError(`Cannot listen on "${text}". Give HOST:PORT, such as 127.0.0.1:8470.`);
  }
  return { host: bracketed ?? (plain || "127.0.0.1"), port: Number(port) };
}

/** Returns the URL at which the server listens. */
export async function listen(server: Server, { host, port }: Address): Promise<string> {
  const named = host.includes(":") ? `[${host}]` : host;
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const causes: Record<string, string> = {
      EADDRINUSE: "the port is in use. Stop the program that has it, or choose another with --listen",
      EACCES: "this user may not use that port. Choose one above 1023 with --listen",
    };
    const cause = causes[codeOf(error) ?? ""] ?? `${messageOf(error)}. Give an address of this machine with --listen`;
    throw new UserError(`Cannot listen on ${named}:${port}: ${cause}.`);
  }
  return `http://${named}:${(server.address() as AddressInfo).port}`;
}
