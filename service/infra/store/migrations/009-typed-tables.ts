import { createTable, type RawRow, rowsByKey, type UntypedDatabase } from "./tables.ts";

/** Each table's key, then its columns. All but the first two tables also have `repository`, which starts their key. */
const TABLES = {
  secret_fingerprint: [["id"], { id: "integer", fingerprint: "text" }],
  push_urls: [["owner"], { owner: "text", url: "text" }],
  watch_progress: [
    ["branch"],
    {
      branch: "text",
      alerted: "integer",
      "began?": "bigint",
      "pins_position?": "integer",
      "pins_policy?": "text",
      "pins_generation?": "integer",
      "tip?": "text",
      "tip_time?": "bigint",
    },
  ],
  attributions: [["commit_id"], { commit_id: "text", writers: "text", time: "bigint" }],
  queued_updates: [
    ["id"],
    {
      id: "text",
      way: "text",
      branch: "text",
      "intake_branch?": "text",
      base: "text",
      writer: "text",
      time: "bigint",
      due: "bigint",
      saved: "bigint",
      updates: "text",
    },
  ],
  intake_pushes: [
    ["branch", "old_tip", "tip"],
    { branch: "text", old_tip: "text", tip: "text", "pusher?": "text", "key?": "text", time: "bigint" },
  ],
  intake_tips: [["branch"], { branch: "text", tip: "text" }],
  batches: [
    ["id"],
    { id: "text", branch: "text", "commit_id?": "text", time: "bigint", landed: "text", left_out: "text" },
  ],
  forge_repositories: [
    [],
    { "branches?": "text", "intake_tips?": "text", "failures?": "integer", "retry_at?": "bigint" },
  ],
  forge_pushes: [
    ["branch", "old_tip"],
    { branch: "text", old_tip: "text", tip: "text", "pusher?": "text", time: "bigint" },
  ],
  pull_heads: [
    ["pull", "head"],
    { pull: "bigint", head: "text", "sender?": "text", "sender_time?": "bigint", "pusher?": "text" },
  ],
  pull_labels: [["pull"], { pull: "bigint", labeller: "text", time: "bigint" }],
  merge_groups: [
    ["head"],
    { head: "text", base: "text", ref: "text", "pusher?": "text", has_left: "integer", time: "bigint" },
  ],
  checks: [
    ["subject"],
    {
      subject: "text",
      head: "text",
      base: "text",
      inputs: "text",
      "retry_at?": "bigint",
      result: "text",
      declarations: "text",
    },
  ],
  check_reruns: [["head"], { head: "text" }],
  sent_commits: [
    ["commit_id"],
    {
      commit_id: "text",
      sequence: "bigint",
      batch: "text",
      effect: "text",
      "pull?": "bigint",
      is_merging: "integer",
      "landed_as?": "text",
    },
  ],
  salvaged_pulls: [
    ["head", "base"],
    { head: "text", base: "text", addresses: "text", sentences: "text", time: "bigint" },
  ],
} as const;

type Table = keyof typeof TABLES;

function keyOf(table: Table): string[] {
  return table === "secret_fingerprint" || table === "push_urls"
    ? [...TABLES[table][0]]
    : ["repository", ...TABLES[table][0]];
}

interface Note {
  repository: string;
  kind: string;
  key: string;
  value: string;
  time: number;
}

const json = JSON.stringify;

function renamed({ leftAt, wishes, ...rest }: RawRow): RawRow {
  return { ...rest, base: leftAt, updates: wishes };
}

/** Where a note goes. Several notes may fill different columns of one row. */
function rowOf({ repository, kind, key, value, time }: Note): [Table, RawRow] {
  const it = JSON.parse(value);
  const [first, second, third] = key.split(" ");
  switch (kind) {
    case "secret":
      return ["secret_fingerprint", { id: 1, fingerprint: it }];
    case "push-url":
      return ["push_urls", { owner: repository, url: it }];
    case "watch": {
      const pins = it.pins && { pins_position: it.pins.position, pins_policy: it.pins.policy, pins_generation: 0 };
      return [
        "watch_progress",
        { branch: key, alerted: it.alerted, began: it.began, tip: it.tip, tip_time: it.time, ...pins },
      ];
    }
    case "landing-commit":
      return ["attributions", { commit_id: key, writers: value, time }];
    case "landing-offer": {
      const place = { id: key, way: it.way, branch: it.branch, intake_branch: it.from, base: it.leftAt };
      return [
        "queued_updates",
        { ...place, writer: json(it.writer), time: it.time, due: it.due, saved: time, updates: json(it.wishes) },
      ];
    }
    case "landing-side-push":
      return [
        "intake_pushes",
        { branch: it.branch, old_tip: it.old ?? "", tip: it.tip, pusher: it.pusher, key: it.key, time: it.time },
      ];
    case "landing-taken":
      return ["intake_tips", { branch: key, tip: it }];
    case "landing-record":
      return [
        "batches",
        {
          id: key,
          branch: it.branch,
          commit_id: it.commit,
          time: it.time,
          landed: json(it.landed),
          left_out: json(it.leftOut),
        },
      ];
    case "github-branches":
      return ["forge_repositories", { branches: value }];
    case "github-tips":
      return ["forge_repositories", { intake_tips: value }];
    case "github-setback":
      return ["forge_repositories", { failures: it.failures, retry_at: it.retryAt }];
    case "github-push":
      return ["forge_pushes", { branch: first, old_tip: second, tip: it.after, pusher: it.pusher, time: it.time }];
    case "github-pusher":
      return [
        "pull_heads",
        { pull: Number(first), head: second, ...(third ? { pusher: it } : { sender: it, sender_time: time }) },
      ];
    case "github-labeller":
      return ["pull_labels", { pull: Number(key), labeller: it, time }];
    case "github-group":
      return [
        "merge_groups",
        { head: key, base: it.base, ref: it.ref, pusher: it.pusher, has_left: it.hasLeft ? 1 : 0, time },
      ];
    case "github-check": {
      const { head, base, inputs, retryAt, result, grants } = it;
      return ["checks", { subject: key, head, base, inputs, retry_at: retryAt, result, declarations: json(grants) }];
    }
    case "github-rerun":
      return ["check_reruns", { head: key }];
    case "github-sent": {
      const batch = json({ ...it.settlement, kept: it.settlement.kept.map(renamed) });
      const progress = { pull: it.pull, is_merging: it.isMerging ? 1 : 0, landed_as: it.landedAs };
      return ["sent_commits", { commit_id: key, sequence: time, batch, effect: it.effect, ...progress }];
    }
    case "github-salvaged":
      return [
        "salvaged_pulls",
        { head: first, base: second, addresses: json(it.addresses), sentences: json(it.sentences), time },
      ];
    default:
      throw new Error(`it holds a note of the unknown kind "${kind}"`);
  }
}

/** A waiting check named its repository `site`. */
async function renameCheckPayloads(database: UntypedDatabase): Promise<void> {
  const checks = await database
    .selectFrom("jobs")
    .select(["key", "payload"])
    .where("kind", "=", "github-check")
    .execute();
  for (const { key, payload } of checks) {
    const { site, report } = JSON.parse(String(payload));
    await database
      .updateTable("jobs")
      .set({ payload: json({ repo: site, report }) })
      .where("kind", "=", "github-check")
      .where("key", "=", key)
      .execute();
  }
}

/** Gives each kind of note a table of its own. */
export async function up(database: UntypedDatabase): Promise<void> {
  for (const table of Object.keys(TABLES) as Table[]) {
    const key = keyOf(table);
    await createTable(database, table, key, {
      ...(key[0] === "repository" && { repository: "text" }),
      ...TABLES[table][1],
    });
  }
  await database.schema.createIndex("batches_by_time").on("batches").columns(["time", "id"]).execute();
  for await (const notes of rowsByKey<Note>(database, "notes", ["repository", "kind", "key"], "value")) {
    for (const note of notes) {
      const [table, columns] = rowOf(note);
      const key = keyOf(table);
      await database
        .insertInto(table)
        .values(key[0] === "repository" ? { repository: note.repository, ...columns } : columns)
        .onConflict((conflict) => conflict.columns(key).doUpdateSet(columns))
        .execute();
    }
  }
  await database.schema.dropTable("notes").execute();
  await renameCheckPayloads(database);
}
