import type { Database } from "./database.ts";
import { deleteRows, selectRows, upsert } from "./rows.ts";

/** What a repository knows of one image's tags. */
export interface ImageWatch {
  /** When the registry was last asked for them, and when it last answered. 0 is never. */
  asked: number;
  listed: number;
  /** When each tag that a pin is behind was first listed. */
  firstSeen: Map<string, number>;
}

/** By image. */
export async function imageWatches(database: Database, repository: string): Promise<Map<string, ImageWatch>> {
  const rows = await selectRows(database, "image_watches", { repository });
  return new Map(
    rows.map(({ image, asked, listed, first_seen: json }) => [
      image,
      { asked, listed, firstSeen: new Map(JSON.parse(json)) },
    ]),
  );
}

export function saveImageWatch(
  database: Database,
  repository: string,
  image: string,
  { asked, listed, firstSeen }: ImageWatch,
): Promise<void> {
  const columns = { asked, listed, first_seen: JSON.stringify([...firstSeen]) };
  return upsert(database, "image_watches", { repository, image }, columns);
}

export function deleteImageWatch(database: Database, repository: string, image: string): Promise<void> {
  return deleteRows(database, "image_watches", { repository, image });
}
