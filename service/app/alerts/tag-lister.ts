import type { Answer } from "../../core/evidence/answer.ts";
import { groupBy } from "../../core/group-by.ts";
import { imageRegistry } from "../../core/pins/image.ts";
import type { Registries } from "../../infra/registry/registries.ts";

export interface Listing {
  /** When the answer came. */
  asked: number;
  answer: Answer<string[]>;
}

const TIMEOUT_MS = 60_000;
/** No listing starts after this long, so that a slow registry leaves other repositories their turn. */
const TURN_MS = 10_000;

/** Lists images' tags in the background, one image at a time for each registry. */
export class TagLister {
  isStopped = false;
  private readonly underWay = new Set<AbortController>();

  constructor(
    private readonly registries: Registries,
    /** How old a list from the cache may be. */
    private readonly maxAge: number,
  ) {}

  /** By image. Those whose turn did not come are left out. */
  async list(images: string[]): Promise<Map<string, Listing>> {
    const end = Date.now() + TURN_MS;
    const listings = new Map<string, Listing>();
    const listEach = async (own: string[]): Promise<void> => {
      for (const image of own) {
        if (Date.now() > end || this.isStopped) return;
        const answer = await this.tagsOf(image);
        listings.set(image, { asked: Date.now(), answer });
      }
    };
    await Promise.all([...groupBy(images, imageRegistry).values()].map(listEach));
    return listings;
  }

  /** Cuts off the listings under way. */
  stop(): void {
    this.isStopped = true;
    for (const controller of this.underWay) controller.abort();
  }

  private async tagsOf(image: string): Promise<Answer<string[]>> {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), TIMEOUT_MS);
    this.underWay.add(controller);
    const answer = await this.registries.tags(image, { signal: controller.signal, maxAge: this.maxAge });
    this.underWay.delete(controller);
    clearTimeout(timer);
    return answer;
  }
}
