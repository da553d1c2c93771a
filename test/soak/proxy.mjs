import { once } from "node:events";
import { connect, createServer } from "node:net";

/** A load balancer on loopback. `meddle` gives each new connection's `{cut, delay}`. */
export class Balancer {
  sockets = new Set();
  turn = 0;
  meddle = undefined;
  meddled = 0;

  static async start(replicas) {
    const balancer = new Balancer();
    balancer.server = createServer((client) => balancer.relay(client, replicas[balancer.turn++ % replicas.length]));
    await once(balancer.server.listen(0, "127.0.0.1"), "listening");
    balancer.url = `http://127.0.0.1:${balancer.server.address().port}`;
    return balancer;
  }

  relay(client, replica) {
    // A dead replica's port may be anyone's by now.
    if (!replica.port) return void client.destroy();
    const { cut, delay = 0, delayed } = this.meddle?.() ?? {};
    const service = connect(replica.port, "127.0.0.1");
    const forward = (from, to, leg) => {
      const later = (act) => (leg === delayed ? setTimeout(act, delay).unref() : act());
      this.sockets.add(from.setNoDelay());
      from.on("error", () => {});
      from.on("close", () => {
        this.sockets.delete(from);
        later(() => to.destroySoon());
      });
      from.once("data", () => {
        if (leg === delayed || leg === cut?.leg) this.meddled++;
      });
      from.on("data", (chunk) => {
        if (leg !== cut?.leg) return later(() => to.writable && to.write(chunk));
        to.write(chunk.subarray(0, Math.floor(chunk.length * cut.share)));
        from.destroy();
      });
    };
    forward(client, service, "request");
    forward(service, client, "reply");
  }

  close() {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }
}
