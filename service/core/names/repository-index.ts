import { UserError } from "../errors.ts";

export interface RepositoryNames {
  /** What it is stored under. It never changes, so tokens, links and metrics use it. */
  name: string;
  /** What its host calls it now. */
  title: string | null;
  /** The name in its host's token. */
  host: string | null;
  formerTitles: string[];
  /** Another repository of its host has taken its title. */
  displaced: boolean;
}

export interface Match<T = RepositoryNames> {
  found: T[];
  /** The lower it is, the surer the fit. */
  looseness: number;
}

export class AmbiguousName extends UserError {}

const LISTED = 20;
/** No host allows a "~" in a name. */
const DISPLACED_MARK = "~old";

/** The shortest first. */
export function endsOf(name: string): string[] {
  const segments = name.split("/");
  return segments.map((_, index) => segments.slice(-1 - index).join("/")).filter(Boolean);
}

function onHost({ host }: RepositoryNames, title: string): string[] {
  return host ? [title, `${host}/${title}`, `@${host}/${title}`] : [title];
}

function titlesOf(repository: RepositoryNames): string[] {
  const { title, displaced } = repository;
  return title === null ? [] : onHost(repository, displaced ? `${title}${DISPLACED_MARK}` : title);
}

/** Whether its stored name was made from a title that it may no longer have. */
export function isNamedAfterTitle({ name, title, host, formerTitles }: RepositoryNames): boolean {
  const last = (text: string): string | undefined => text.toLowerCase().split("/").at(-1);
  return title !== null && (host !== null || formerTitles.some((it) => last(it) === last(name)));
}

function presentNames(repository: RepositoryNames): string[] {
  return [...titlesOf(repository), ...(isNamedAfterTitle(repository) ? [] : [repository.name])];
}

function formerNames(repository: RepositoryNames): string[] {
  const { name, title, formerTitles } = repository;
  return [name, ...[...formerTitles, ...(title === null ? [] : [title])].flatMap((it) => onHost(repository, it))];
}

/** The ways to name a repository, the surest first. So an old name counts only until another repository takes it. */
const SPELLINGS: ((repository: RepositoryNames) => string[])[] = [
  presentNames,
  (it) => presentNames(it).flatMap(endsOf),
  formerNames,
  (it) => formerNames(it).flatMap(endsOf),
];

/** Finds repositories by what people type, and says what to call each. What it calls one always finds that one. */
export class RepositoryIndex<T extends RepositoryNames = RepositoryNames> {
  private readonly byName: Map<string, T>;
  /** One for each of `SPELLINGS`, made when it is first needed. */
  private readonly bySpelling: Map<string, Set<T>>[] = [];

  constructor(readonly all: T[]) {
    this.byName = new Map(all.map((it) => [it.name, it]));
  }

  storedAs(name: string): T | undefined {
    return this.byName.get(name);
  }

  /** Throws `AmbiguousName` if several fit. */
  find(text: string): T | undefined {
    const { found } = this.match(text);
    if (found.length <= 1) return found[0];
    const names = found.slice(0, LISTED).map((it) => this.shortName(it));
    const list = names.join(", ") + (found.length > LISTED ? " and more" : "");
    throw new AmbiguousName(`"${text}" fits ${found.length} repositories: ${list}. Give one of those names.`);
  }

  /** Its title, or else the shortest end of its name, that fits no other. */
  shortName(repository: T): string {
    const isOwn = (text: string): boolean => {
      const { found } = this.match(text);
      return found.length === 1 && found[0] === repository;
    };
    return [...titlesOf(repository), ...endsOf(repository.name)].find(isOwn) ?? repository.name;
  }

  /** Those that fit `text` best. */
  match(text: string): Match<T> {
    const exact = this.byName.get(text);
    if (exact) return { found: [exact], looseness: 0 };
    for (const [index, spellingsOf] of SPELLINGS.entries()) {
      this.bySpelling[index] ??= this.indexedBy(spellingsOf);
      const found = this.bySpelling[index].get(text.toLowerCase());
      if (found) return { found: [...found], looseness: index + 1 };
    }
    return { found: [], looseness: Number.POSITIVE_INFINITY };
  }

  private indexedBy(spellingsOf: (repository: T) => string[]): Map<string, Set<T>> {
    const index = new Map<string, Set<T>>();
    for (const repository of this.all) {
      for (const spelling of spellingsOf(repository).map((it) => it.toLowerCase())) {
        index.set(spelling, (index.get(spelling) ?? new Set<T>()).add(repository));
      }
    }
    return index;
  }
}
