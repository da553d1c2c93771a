import { once } from "node:events";
import { createServer } from "node:http";
import { afterFile, eventually } from "../../support/process.ts";
import { Service } from "../../support/service.ts";

/** A notification target on loopback. `answer` decides what each request gets; only a 200 counts as delivered. */
export class Receiver {
  requests = [];
  answer = (response) => response.end("ok");

  static async start() {
    const receiver = new Receiver();
    const server = createServer(async (request, response) => {
      const raw = Buffer.concat(await request.toArray()).toString();
      receiver.answer(response);
      const delivered = response.writableEnded && response.statusCode === 200;
      receiver.requests.push({ path: request.url, headers: request.headers, raw, body: JSON.parse(raw), delivered });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    afterFile(() => server.close().closeAllConnections());
    receiver.url = `http://127.0.0.1:${server.address().port}/hooks/hush-hush`;
    return receiver;
  }

  get bodies() {
    return this.requests.filter(({ delivered }) => delivered).map(({ body }) => body);
  }

  get events() {
    return this.bodies.map(({ event }) => event);
  }

  gets(event) {
    return eventually(`a notification of ${event}`, () => this.bodies.find((body) => body.event === event));
  }
}

export async function watched(args = []) {
  const receiver = await Receiver.start();
  const service = await Service.start({ args: ["--notify-url", receiver.url, ...args] });
  return { receiver, service };
}

export const scrape = async (service) => (await fetch(`${service.url}/metrics`)).text();

/** The value of the first series that starts so. */
export async function metric(service, series) {
  const line = (await scrape(service)).split("\n").find((it) => it.startsWith(`highwater_${series}`));
  return line && Number(line.split(" ").at(-1));
}

/** Waits until the watcher has read this many landed changes, and all that it raised is delivered. */
export async function settled(service, landed) {
  await eventually(
    "the watcher has read",
    async () => (await metric(service, 'changes_total{outcome="landed"}')) === landed,
  );
  await eventually(
    "no job is pending",
    async () => !/^highwater_pending_jobs.* [1-9]\d*$/m.test(await scrape(service)),
  );
}
