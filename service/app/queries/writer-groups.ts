import { isoTime } from "../../core/format/values.ts";
import { isKeyId, withKeyNames } from "../../core/names/key-names.ts";
import { groupWriters, type WriterRecord } from "../../core/names/writer-groups.ts";
import { writerLabel } from "../../core/policy/writers.ts";
import { BadCursor, DEFAULT_PAGE_SIZE, type Page, type Viewer } from "../../infra/store/paging.ts";
import { allWriters, keyOfWriter, type WriterFilter, type WriterRow } from "../../infra/store/writer-store.ts";
import { type Names, namesFor } from "./repository-names.ts";
import { WRITER_STATES, type WriterGroupView, type WriterView } from "./schemas/writers.ts";
import { writerStates } from "./writers.ts";

type Member = WriterRecord & { row: WriterRow; label: string; state: WriterView["state"] };

function memberOf(row: WriterRow, names: Names, state: Member["state"]): Member {
  const { repository, name, email } = row;
  const keys = names.keysOf(repository);
  // Key 3 of one host is not key 3 of another, unless they were given one name.
  const qualified = (id: string | undefined): string | undefined =>
    id !== undefined && isKeyId(id) ? `key ${keys.get(id) ?? `${id} ${names.keyOwnerOf(repository)}`}` : id;
  return {
    row,
    state,
    repository,
    name,
    email,
    label: withKeyNames(row.label, keys),
    pusher: qualified(row.pusher ?? undefined),
    key: qualified(keyOfWriter(row)),
    automation: row.automation === 1,
    hasPushed: row.accepted + row.refused > 0,
    onlyMerged: row.only_merged === 1 && !isKeyId(row.pusher ?? ""),
  };
}

const distinct = <T>(values: T[]): T[] => [...new Set(values)];
const badness = ({ state }: Pick<Member, "state">): number => WRITER_STATES.indexOf(state);

function groupView(members: Member[], names: Names): WriterGroupView {
  const [first] = members as [Member];
  const rows = members.map(({ row }) => row);
  const total = (count: "accepted" | "refused"): number => rows.reduce((sum, row) => sum + row[count], 0);
  const worstFirst = members.toSorted((a, b) => badness(b) - badness(a));
  const repositories = distinct(worstFirst.map(({ repository }) => repository)).map((repository) => ({
    repository,
    repositoryName: names.shortName(repository),
    state: worstFirst.find((it) => it.repository === repository)?.state ?? "ok",
  }));
  return {
    label: first.onlyMerged ? writerLabel({ name: first.name, email: first.email }) : first.label,
    name: first.name,
    emails: distinct(rows.map(({ email }) => email.toLowerCase()).filter(Boolean)),
    writerIds: rows.map(({ id }) => id),
    automation: members.some(({ automation }) => automation),
    lastPush: isoTime(rows.reduce((latest, row) => Math.max(latest, row.last_push), 0)),
    accepted: total("accepted"),
    refused: total("refused"),
    state: worstFirst[0]?.state ?? "ok",
    repositories,
  };
}

/** History cannot say which of several writers of one name made a commit, and that is no further writer. */
function isOnlyHistory(group: Member[], all: Member[]): boolean {
  const isFromHistory = (it: Member): boolean => it.pusher === undefined && !it.hasPushed && it.state === "ok";
  return group.every(isFromHistory) && all.some((it) => it.name === group[0]?.name && !group.includes(it));
}

/** Each writer once: those in the worst state first, then the one that pushed last. */
export async function listWriterGroups(
  viewer: Viewer,
  { repository, writer, cursor = "0", limit = DEFAULT_PAGE_SIZE }: Omit<WriterFilter, "automation"> = {},
): Promise<Page<WriterGroupView>> {
  if (!/^\d{1,9}$/.test(cursor)) throw new BadCursor('The cursor is not the "next" of a page of this list.');
  const [names, states] = [await namesFor(viewer), await writerStates(viewer)];
  const rows = await allWriters(viewer, { repository });
  const members = rows.map((row) => memberOf(row, names, states.get(row.id) ?? "ok"));
  const sought = new Set((writer ? await allWriters(viewer, { repository, writer }) : rows).map(({ id }) => id));
  const groups = groupWriters(members)
    .filter((group) => group.some(({ row }) => sought.has(row.id)) && !isOnlyHistory(group, members))
    .map((group) => groupView(group, names))
    .sort((a, b) => badness(b) - badness(a) || b.lastPush.localeCompare(a.lastPush));
  const end = Number(cursor) + limit;
  return { items: groups.slice(Number(cursor), end), next: end < groups.length ? String(end) : null };
}
