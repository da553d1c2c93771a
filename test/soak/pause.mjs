/** Lets a fault act between the pushes of some writers. */
export class Pause {
  running = new Set();
  ended = undefined;

  /** Runs a writer's move, once no pause is on. */
  async outside(move) {
    while (this.ended) await this.ended;
    const moving = Promise.resolve(move());
    this.running.add(moving);
    return moving.finally(() => this.running.delete(moving));
  }

  /** Waits for the moves under way, and starts no more until `act` is done. */
  async during(act) {
    const acting = Promise.all(this.running).then(act);
    this.ended = acting.finally(() => {
      this.ended = undefined;
    });
    return this.ended;
  }
}
