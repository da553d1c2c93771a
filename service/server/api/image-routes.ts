import { z } from "zod";
import { findImage, listImages } from "../../app/queries/images.ts";
import { noSuchRepository, storedName } from "../../app/queries/repository-names.ts";
import { imagePageSchema, imageWithPlacesSchema } from "../../app/queries/schemas/images.ts";
import { PIN_KINDS } from "../../core/pins/kind.ts";
import { listing } from "./listing.ts";
import {
  branchParameter,
  enumParameter,
  flagParameter,
  pagingParameters,
  repositoryParameter,
  textParameter,
} from "./parameters.ts";
import { ApiError, type Route, route } from "./route.ts";

const COMPARED = { repository: repositoryParameter, branch: branchParameter };

export const IMAGE_ROUTES: Route[] = [
  route({
    method: "get",
    role: "viewer",
    name: "listImages",
    path: "/images",
    summary: "Images by name, each with its versions in use and the places that are behind",
    query: z.object({
      ...COMPARED,
      image: textParameter("Part of the image's name."),
      kind: enumParameter(PIN_KINDS, "Only images, only charts, and so on."),
      drift: flagParameter("Only images whose places differ, or only those whose places agree."),
      ...pagingParameters,
    }),
    response: imagePageSchema,
    answer: listing(listImages),
  }),
  route({
    method: "get",
    role: "viewer",
    name: "getImage",
    path: "/images/{id}",
    summary: "One image, with a page of all its places",
    query: z.object({ ...COMPARED, tag: textParameter("Only the places that have this tag."), ...pagingParameters }),
    response: imageWithPlacesSchema,
    answer: async ({ viewer }, { path: { id = "" }, query }) => {
      const repository = query.repository && (await storedName(viewer, query.repository));
      if (query.repository && !repository) throw new ApiError(404, noSuchRepository(query.repository));
      return findImage(viewer, id, { ...query, repository });
    },
  }),
];
