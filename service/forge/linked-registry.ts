// On a forge that runs hooks, a repository has one ledger for its hook and its pull requests. What a hook says of its
// repository proves nothing: another server has the same ids, and a token's holder can claim any name. So the forge is
// asked to run the repository's own hook, and the service's answer to that hook names the ledger.

import type { KeyObject } from "node:crypto";
import type { Logger } from "pino";
import { messageOf, UserError } from "../core/errors.ts";
import { hasHookProof, provenRepository } from "../infra/auth/hook-proof.ts";
import type { AlertStore } from "../infra/store/alert-store.ts";
import type { Database } from "../infra/store/database.ts";
import {
  addLink,
  type ForgeLink,
  forgeLinks,
  linkedRepositories,
  redirectHook,
  setLinkActive,
  unlinkedHookRepositories,
} from "../infra/store/link-store.ts";
import { findOrAddOnHost, findRepository, type RepositoryRow, saveLocation } from "../infra/store/repository-store.ts";
import type { ForgeConnector, ForgeHooks } from "./forge.ts";
import type { RepoRegistry } from "./registry.ts";

export interface LinkDeps {
  database: Database;
  secret: KeyObject;
  log: Logger;
  alertsOf(repository: string): AlertStore;
}

/** Until its first push, a hook may have sent only its directory. */
function isCalled({ title, directory }: RepositoryRow, name: string | null | undefined): boolean {
  const wanted = name?.toLowerCase();
  return title?.toLowerCase() === wanted || Boolean(directory?.toLowerCase().endsWith(`/${wanted}.git`));
}

export class LinkedRegistry<Repo> implements RepoRegistry<Repo> {
  constructor(
    private readonly connector: ForgeConnector<Repo>,
    private readonly hooks: ForgeHooks<Repo>,
    private readonly deps: LinkDeps,
  ) {}

  async register(repo: Repo): Promise<string> {
    const { database } = this.deps;
    const { repository: name, is_active } = (await this.linkOf(repo)) ?? (await this.link(repo));
    if (!is_active) await setLinkActive(database, name, true);
    // The row's id is the hook's to set.
    const location = { ...this.connector.locationOf(repo), id: undefined };
    await saveLocation(database, name, await findRepository(database, name), location);
    return name;
  }

  /** A webhook may be the whole server's, so it does not make a repository guarded. */
  async admit(repo: Repo): Promise<string | undefined> {
    const link = await this.linkOf(repo);
    if (link?.is_active) return link.repository;
    const current = await this.connector.refresh(repo);
    return current && this.register(current);
  }

  async idOf(name: string): Promise<string | undefined> {
    return (await forgeLinks(this.deps.database, { forge: this.connector.name, repository: name }))[0]?.forge_id;
  }

  registered(): Promise<RepositoryRow[]> {
    return linkedRepositories(this.deps.database, this.connector.name);
  }

  /** A hook that comes later goes on with the ledger that is there, so that its holds, locks and pushers stay. */
  async adoptHook(repo: Repo, name: string): Promise<void> {
    const { database, alertsOf, log } = this.deps;
    const { title } = this.connector.locationOf(repo);
    if (!(await this.possibleHooks(repo)).some((row) => isCalled(row, title))) return;
    const hooked = await this.askHook(repo).catch((error: unknown) => {
      log.warn({ repository: name, cause: messageOf(error) }, "cannot tell whether it has a new hook");
    });
    const own = (await this.possibleHooks(repo)).find((row) => row.name === hooked);
    if (!own) return;
    await redirectHook(database, own, name);
    const alerts = alertsOf(own.name);
    for (const alert of await alerts.open()) await alerts.clear(alert, `It is guarded as ${title}.`);
    log.info({ repository: name, hook: own.name }, "a hook now shares the ledger of its pull requests");
  }

  async namesakesOf(hooked: string): Promise<string[]> {
    const row = await findRepository(this.deps.database, hooked);
    if (!row || row.forgotten) return [];
    return (await this.registered()).filter(({ title }) => isCalled(row, title)).map(({ name }) => name);
  }

  private async linkOf(repo: Repo): Promise<ForgeLink | undefined> {
    const match = { forge: this.connector.name, forge_id: this.connector.locationOf(repo).id };
    return (await forgeLinks(this.deps.database, match))[0];
  }

  private async link(repo: Repo): Promise<ForgeLink> {
    const { database, log } = this.deps;
    const location = this.connector.locationOf(repo);
    const hooked = await this.askHook(repo);
    // No token can name this host.
    const name = hooked ?? (await findOrAddOnHost(database, `${this.connector.name}:api`, location)).name;
    await addLink(database, this.connector.name, location.id ?? "", name);
    log.info({ repository: name, hasHook: hooked !== undefined }, `checking the pull requests of ${location.title}`);
    return (await this.linkOf(repo)) as ForgeLink;
  }

  /** The repository that this one's hook speaks for, if it has a hook of this service. */
  private async askHook(repo: Repo): Promise<string | undefined> {
    const output = await this.hooks.probe(repo);
    const cause = /\[undecided\] (.*)/.exec(output)?.[1]?.trim();
    // Going on without that hook's ledger would start a second one.
    if (cause && !hasHookProof(output) && (await this.possibleHooks(repo)).length > 0) {
      throw new UserError(`The hook of ${this.connector.locationOf(repo).title} got no answer. ${cause}`);
    }
    return provenRepository(this.deps.secret, output);
  }

  /** The hooks' repositories that say they are this one. */
  private async possibleHooks(repo: Repo): Promise<RepositoryRow[]> {
    const { title } = this.connector.locationOf(repo);
    const rows = await unlinkedHookRepositories(this.deps.database, this.hooks.idOf(repo));
    return rows.filter((row) => row.host_id || isCalled(row, title));
  }
}
