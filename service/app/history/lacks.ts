import { type MissingIds, MissingObjects } from "../../infra/git/repository.ts";

/** Gathers what several reads lack, so that one reply to the hook can name it all. */
export class Lacks {
  private readonly all: MissingIds[] = [];

  get isEmpty(): boolean {
    return this.all.length === 0;
  }

  /** The result of `work`, or undefined if it lacks objects. */
  async attempt<T>(work: Promise<T>): Promise<T | undefined> {
    try {
      return await work;
    } catch (error) {
      if (!(error instanceof MissingObjects)) throw error;
      this.all.push(error.lack);
      return undefined;
    }
  }

  throwIfAny(): void {
    if (this.isEmpty) return;
    const ids = (kind: keyof MissingIds): string[] => [...new Set(this.all.flatMap((lack) => lack[kind] ?? []))];
    throw new MissingObjects({
      objects: ids("objects"),
      small: ids("small"),
      trees: ids("trees"),
      ancestry: ids("ancestry"),
    });
  }
}
