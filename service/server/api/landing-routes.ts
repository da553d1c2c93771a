import { z } from "zod";
import { setPushUrl } from "../../app/autocommit/push-url.ts";
import { listLandings, listWaiting } from "../../app/queries/landings.ts";
import { namesFor, storedName } from "../../app/queries/repository-names.ts";
import {
  landingPageSchema,
  pushUrlSchema,
  pushUrlSetSchema,
  waitingPageSchema,
} from "../../app/queries/schemas/landings.ts";
import type { Grant } from "../../core/access/grant.ts";
import { fitsRepository } from "../../core/access/repository-glob.ts";
import type { Database } from "../../infra/store/database.ts";
import { knownRepositories } from "../../infra/store/repository-store.ts";
import { listing } from "./listing.ts";
import { pagingParameters, placeParameter, repositoryParameter, writerParameter } from "./parameters.ts";
import { ApiError, type Route, route } from "./route.ts";

const LANDING_QUERY = z.object({
  repository: repositoryParameter,
  place: placeParameter,
  writer: writerParameter,
  ...pagingParameters,
});

/** `install` sets a push URL before the service knows the repository, so a name may have no row. */
async function mayChange(
  database: Database,
  grant: Grant,
  { repository: name, host }: { repository?: string; host?: string },
): Promise<boolean> {
  const [row] = name === undefined ? [] : await knownRepositories({ database, scope: { repository: name } });
  if (grant.repository === undefined) return !grant.host || grant.host === (name === undefined ? host : row?.host);
  if (!grant.isGlob || name === undefined) return grant.repository === name;
  // A host's own push URL is stored under "@HOST", which no glob may reach.
  if (!row && name.startsWith("@")) return false;
  return fitsRepository(grant.repository, row ?? { name, title: null, host: null, formerTitles: [], displaced: false });
}

export const AUTOCOMMIT_ROUTES: Route[] = [
  route({
    method: "get",
    role: "viewer",
    name: "listLandings",
    path: "/landings",
    summary: "What salvage and intake landed and left out, the newest batch first",
    query: LANDING_QUERY,
    response: landingPageSchema,
    answer: listing(listLandings),
  }),
  route({
    method: "get",
    role: "viewer",
    name: "listWaiting",
    path: "/waiting",
    summary: "Changes that wait to land, by the push that offered them",
    query: LANDING_QUERY,
    response: waitingPageSchema,
    answer: listing(listWaiting),
  }),
  route({
    method: "put",
    role: "admin",
    name: "setPushUrl",
    path: "/push-url",
    summary: "Sets where the service pushes for one repository, or for all those of a host",
    query: z.object({}),
    body: pushUrlSchema,
    response: pushUrlSetSchema,
    async answer({ viewer, jobs, token }, { body: { lookUp, ...given } }) {
      const { database } = viewer;
      const found = lookUp && given.repository !== undefined ? await storedName(viewer, given.repository) : undefined;
      const setting = { ...given, repository: found ?? given.repository };
      if (!(await mayChange(database, token, setting))) {
        throw new ApiError(403, "This token is not for that repository or host.");
      }
      await setPushUrl(database, jobs, setting);
      const { repository, host } = setting;
      const names = await namesFor(viewer);
      const isKnown = names.present.all.some((it) => it.name === repository || it.host === host);
      const what = `${repository === undefined ? "host" : "repository"} named "${repository ?? host}"`;
      const warning = isKnown
        ? undefined
        : `There is no ${what} yet. This is for one installed under exactly that name.`;
      return { ...setting, repositoryName: repository && names.shortName(repository), warning };
    },
  }),
];
