import { MissingObjects } from "../git/missing.ts";
import type { Hop } from "../history/mainline.ts";
import { mainline } from "../history/mainline.ts";
import { NeedsObjects, type Visit } from "./types.ts";

/** Runs `work` on the mainline from `base` to `tip`, and says which range it was for if objects are missing. */
export async function alongMainline<T>(
  visit: Visit,
  base: string | undefined,
  tip: string,
  work: (hops: Hop[]) => Promise<T>,
): Promise<T> {
  try {
    // A tip that was dropped long ago may be gone from the host. Its floors stay, and every file counts as put back.
    if (base !== undefined && visit.gapsFor(base, tip).absent?.includes(base)) {
      return await work([{ commit: tip, forced: true }]);
    }
    return await work(await mainline(visit.repository, base, tip));
  } catch (error) {
    throw error instanceof MissingObjects ? new NeedsObjects(error.lack, { base, tip }) : error;
  }
}
