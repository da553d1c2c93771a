import { z } from "zod";
import { STANDINGS } from "../../../core/pin-state/drift.ts";
import { count, kind, maybeText, namedSchema, page, text } from "./common.ts";
import { pinSchema } from "./pins.ts";

const standing = {
  standing: z.enum(STANDINGS).describe("`unordered`: it differs from the others, and is neither above nor below any."),
  behind: maybeText.describe("The highest tag in another place that is above it."),
};

const version = z.object({
  tag: text,
  digest: text,
  ...standing,
  placeCount: count,
  places: z.array(pinSchema).describe("The first few of its places."),
});

const image = namedSchema(
  "Image",
  z.object({
    id: text,
    kind,
    image: text,
    placeCount: count,
    behindCount: count.describe("How many of its places are behind."),
    versionCount: count,
    versions: z.array(version).describe("The highest first, then those behind, then the rest. Many are cut short."),
  }),
);

const place = pinSchema.extend(standing);

export const imagePageSchema = page("ImagePage", image);
export const imageWithPlacesSchema = namedSchema("ImageWithPlaces", image.extend({ places: page("PlacePage", place) }));

export type ImageView = z.infer<typeof image>;
export type ImageWithPlaces = z.infer<typeof imageWithPlacesSchema>;
