import type { Grant } from "../../core/access/grant.ts";
import { type KeyNames, withKeyNames } from "../../core/names/key-names.ts";
import { type Match, RepositoryIndex, type RepositoryNames } from "../../core/names/repository-index.ts";
import { allKeyNames, type KeyNameRow } from "../../infra/store/key-name-store.ts";
import type { Viewer } from "../../infra/store/paging.ts";
import { type KnownRepository, knownRepositories } from "../../infra/store/repository-store.ts";

/** The fields of views that hold a writer's label, or a sentence that may. `pusher` stays what the host said. */
const TOLD_FIELDS = new Set([
  "label",
  "writer",
  "by",
  "holdEndedBy",
  "text",
  "message",
  "remedy",
  "reason",
  "waitsFor",
]);

/** A view before `Names.show` has been given it. */
export type Unnamed<View> = Omit<View, "repositoryName">;

/** Whether a forgotten repository lives on as a present one, as a hook's does that joins its pull requests' ledger. */
function livesOnAs({ name, host, title }: RepositoryNames, present: RepositoryNames): boolean {
  const isNamesake = host !== null && host === present.host && title?.toLowerCase() === present.title?.toLowerCase();
  return isNamesake || present.formerTitles.includes(name);
}

/** What people call the repositories that one viewer may see, and their deploy keys. */
export class Names {
  readonly present: RepositoryIndex;
  readonly forgotten: RepositoryIndex;
  private readonly shortNames = new Map<string, string>();

  constructor(
    repositories: KnownRepository[],
    private readonly keys: KeyNameRow[],
  ) {
    this.present = new RepositoryIndex(repositories.filter((it) => !it.isForgotten));
    this.forgotten = new RepositoryIndex(repositories.filter((it) => it.isForgotten));
  }

  /** The present and the forgotten repositories that fit `text` best. */
  match(text: string): { present: Match; past: Match } {
    const present = this.present.match(text);
    const others = this.forgotten.all.filter((it) => !present.found.some((own) => livesOnAs(it, own)));
    return { present, past: new RepositoryIndex(others).match(text) };
  }

  /** `repository` is a stored name, here and below. */
  shortName(repository: string): string {
    const [present, past] = [this.present.storedAs(repository), this.forgotten.storedAs(repository)];
    const name = this.shortNames.get(repository) ?? (present ? this.present.shortName(present) : past?.title);
    this.shortNames.set(repository, name ?? repository);
    return name ?? repository;
  }

  /** Whose key ids a repository's pushes carry: its host's or, where no host is known, its own. */
  keyOwnerOf(repository: string): string {
    const { host } = this.present.storedAs(repository) ?? this.forgotten.storedAs(repository) ?? {};
    return host ? `@${host}` : repository;
  }

  keysOf(repository: string): KeyNames {
    const owner = this.keyOwnerOf(repository);
    return new Map(this.keys.filter((it) => it.owner === owner).map(({ key, name }) => [key, name]));
  }

  /** Only for showing: a grant holds by its stored name. */
  showGrant<T extends Grant>(grant: T): T {
    const { repository, isGlob } = grant;
    return repository === undefined || isGlob ? grant : { ...grant, repository: this.shortName(repository) };
  }

  /** Gives a view its repository's short name, and its deploy keys their names. Do it only once to a view. */
  show<T extends { repository: string }>(view: T): T & { repositoryName: string } {
    return { ...this.retell(view.repository, view), repositoryName: this.shortName(view.repository) };
  }

  /** Gives the deploy keys in part of a view their names. */
  retell<T extends object>(repository: string, part: T): T {
    const keys = this.keysOf(repository);
    if (keys.size === 0) return part;
    return JSON.parse(JSON.stringify(part), (field, value) =>
      typeof value === "string" && TOLD_FIELDS.has(field) ? withKeyNames(value, keys) : value,
    );
  }
}

const loaded = new WeakMap<Viewer, Promise<Names>>();

/** They are read once for a viewer, which lasts one request. */
export function namesFor(viewer: Viewer): Promise<Names> {
  const load = async (): Promise<Names> =>
    new Names(await knownRepositories(viewer), await allKeyNames(viewer.database));
  const names = loaded.get(viewer) ?? load();
  loaded.set(viewer, names);
  return names;
}

/** Throws `AmbiguousName` if several fit. */
export function repositoryCalled<T extends RepositoryNames>(repositories: T[], text: string): T | undefined {
  return new RepositoryIndex(repositories).find(text);
}

export function noSuchRepository(text: string): string {
  return `Found no repository named "${text}". "highwater status" lists those that you may see.`;
}

/** The stored name of the repository that `text` names. Only the audit list has anything of a forgotten one. */
export async function storedName(viewer: Viewer, text: string, orForgotten = false): Promise<string | undefined> {
  const names = await namesFor(viewer);
  const fits = orForgotten ? names.match(text) : undefined;
  const isForgotten = fits && fits.past.looseness < fits.present.looseness;
  return (isForgotten ? new RepositoryIndex(fits.past.found) : names.present).find(text)?.name;
}

/** Lists by a filter whose `repository` may be any of its names. One that names none gives a `warning`. */
export async function listByName<Filter extends { repository?: string }, Result extends object>(
  list: (viewer: Viewer, filter: Filter) => Promise<Result>,
  viewer: Viewer,
  filter: Filter,
  orForgotten = false,
): Promise<Result & { warning?: string }> {
  if (filter.repository === undefined) return list(viewer, filter);
  const repository = await storedName(viewer, filter.repository, orForgotten);
  if (repository !== undefined) return list(viewer, { ...filter, repository });
  return { ...(await list(viewer, filter)), warning: noSuchRepository(filter.repository) };
}
