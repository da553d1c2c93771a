import { imageName, imageOwner, imageRegistry } from "../../core/pins/image.ts";
import type { PlacedPin } from "../../core/pins/types.ts";
import { sourceUrlProblem } from "../../core/policy/sources.ts";
import type { EvidenceNeeds } from "../local/evidence-needs.ts";

/** An entry of `sources`, made only of characters that need no escape in a glob, in YAML or in a quoted argument. */
export interface GuessedSource {
  repository: string;
  key: "images" | "paths";
  globs: string[];
}

const UNKNOWN_OWNER = "https://git.example.com/OWNER";
const PLAIN = /^\w[\w.:/-]{0,200}$/;
const PLAIN_NAME = /^\w[\w.-]{0,100}$/;
const LONGEST_PATH = 200;
const REMOTE = /^(?:(https?|ssh|git):\/\/)?(\w[\w.-]*)(:\d+(?=\/))?[:/]\/?((?:[\w.-]+\/)*)[\w.-]+\/?$/;

/** Where a repository's siblings are, as a web URL with no user or password. */
function ownerOfRemote(remote: string): string | undefined {
  const [, scheme, host, port = "", owner = ""] = REMOTE.exec(remote.replace(/^(\w+:\/\/)?.*@/s, "$1")) ?? [];
  if (!host || !remote.includes(":")) return undefined;
  const origin = scheme?.startsWith("http") ? `${scheme}://${host}${port}` : `https://${host}`;
  return `${origin}/${owner}`.replace(/\/$/, "");
}

function ownerOfImage(image: string): string | undefined {
  const [registry, owner] = [imageRegistry(image), imageOwner(image)];
  if (!PLAIN.test(owner)) return undefined;
  if (registry === "ghcr.io") return `https://github.com/${owner.split("/")[0]}`;
  return registry === "registry.gitlab.com" ? `https://gitlab.com/${owner}` : undefined;
}

function ifValid(url: string | undefined): string | undefined {
  return url && !sourceUrlProblem(url) ? url : undefined;
}

function pathGlob(file: string): string {
  const plain = file.replace(/[^\w./-]/gu, "?");
  return plain.length > LONGEST_PATH ? `${plain.slice(0, LONGEST_PATH)}*/**` : plain;
}

/** Covers the image's siblings too, unless one of those is built from this repository. */
function imageGlob(image: string, ownHashes: PlacedPin[]): string {
  const name = imageName(image);
  if (!PLAIN.test(image)) return `*/${name}`;
  const prefix = image.slice(0, -name.length);
  return prefix && !ownHashes.some((pin) => pin.image.startsWith(prefix)) ? `${prefix}*` : image;
}

/** Guesses where the hashes come from that are no commits of this repository. */
export function guessSources({ otherHashes, ownHashes, remote = "" }: EvidenceNeeds): GuessedSource[] {
  const nearby = ifValid(ownerOfRemote(remote)) ?? UNKNOWN_OWNER;
  const guesses = new Map<string, GuessedSource>();
  for (const { image, file } of otherHashes) {
    const isNamed = PLAIN_NAME.test(imageName(image));
    const repository = isNamed ? `${ifValid(ownerOfImage(image)) ?? nearby}/{name}.git` : `${nearby}/NAME.git`;
    const guess = guesses.get(repository) ?? { repository, key: isNamed ? "images" : "paths", globs: [] };
    const glob = isNamed ? imageGlob(image, ownHashes) : pathGlob(file);
    if (!guess.globs.includes(glob)) guess.globs.push(glob);
    guesses.set(repository, guess);
  }
  return [...guesses.values()];
}
