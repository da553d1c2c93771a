import { hash } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { StepPart, Topic } from "../../core/ledger/topics.ts";
import { slices } from "../batches.ts";
import type { Database } from "./database.ts";
import { selectRows, upsert } from "./rows.ts";
import type { Tables } from "./schema.ts";

/** Up to where a branch's topics are complete, with what it continues of another branch. */
export type TopicHead = Pick<Tables["topic_heads"], "segments" | "position" | "tip" | "clock">;

/** Parts of one topic that follow one another. */
export interface TopicRun {
  topic: Topic;
  parts: StepPart[];
}

const TOPICS_PER_READ = 100;
const DELETED_AT_ONCE = 200;

function keyOf(topic: Topic): string {
  return hash("sha256", topic, "base64url").slice(0, 22);
}

/** The parts of one topic are much alike. As plain JSON, they would double the database. */
function packed(parts: StepPart[]): string {
  return deflateRawSync(JSON.stringify(parts), { level: 1 }).toString("base64");
}

function unpacked(text: string): StepPart[] {
  return JSON.parse(inflateRawSync(Buffer.from(text, "base64")).toString());
}

/**
 * One repository's steps by topic, under one generation of pin changes. A row's key decides its content, so replicas
 * may write at once.
 */
export class TopicStore {
  private readonly scope: { repository: string; generation: number };

  constructor(
    private readonly database: Database,
    repository: string,
    generation: number,
  ) {
    this.scope = { repository, generation };
  }

  async head(branch: string): Promise<TopicHead | undefined> {
    const [row] = await selectRows(this.database, "topic_heads", { ...this.scope, branch });
    return row;
  }

  /** Call it only once every part up to the head is stored. */
  saveHead(branch: string, head: TopicHead): Promise<void> {
    return upsert(this.database, "topic_heads", { ...this.scope, branch }, head);
  }

  async add(branch: string, runs: TopicRun[]): Promise<void> {
    const rows = runs.map(({ topic, parts }) => ({
      ...this.scope,
      branch,
      topic: keyOf(topic),
      first_position: parts[0]?.position ?? 0,
      last_position: parts.at(-1)?.position ?? 0,
      parts: packed(parts),
    }));
    await this.database
      .insertInto("topic_parts")
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** Yields the branch's own parts up to `position`, a row at a time and in no order. Some may repeat. */
  async *parts(branch: string, topics: Topic[], position: number): AsyncIterable<StepPart[]> {
    for (const some of slices(topics, TOPICS_PER_READ)) {
      const rows = await this.database
        .selectFrom("topic_parts")
        .select("parts")
        .where((where) => where.and({ ...this.scope, branch }))
        .where("topic", "in", some.map(keyOf))
        .where("first_position", "<=", position)
        .execute();
      for (const { parts } of rows) yield unpacked(parts).filter((it) => it.position <= position);
    }
  }
}

/** Deletes the topics that rereads have replaced, a few at a time, so that pushes get their turn. */
export async function deleteReplacedTopics(database: Database): Promise<void> {
  const key = ["generation", "branch", "topic", "first_position", "last_position"] as const;
  for (const { repository, generation } of await selectRows(database, "rereads", {})) {
    await database
      .deleteFrom("topic_heads")
      .where("repository", "=", repository)
      .where("generation", "<", generation)
      .execute();
    const some = database
      .selectFrom("topic_parts")
      .select(key)
      .where("repository", "=", repository)
      .where("generation", "<", generation)
      .limit(DELETED_AT_ONCE)
      .$asTuple(...key);
    const query = database
      .deleteFrom("topic_parts")
      .where("repository", "=", repository)
      .where((where) => where(where.refTuple(...key), "in", some));
    while ((await query.executeTakeFirst()).numDeletedRows) await nextTurn();
  }
}
