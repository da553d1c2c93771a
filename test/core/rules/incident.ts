import { PERSON, Story } from "../../support/story.ts";

export const HOUR = 3_600_000;
export const at = (folder, tag, name = "web") => ({ [`${folder}/${name}.yaml`]: `image: acme/${name}:${tag}\n` });
export const gone = (folder, name = "web") => ({ [`${folder}/${name}.yaml`]: null });

/** Staging and production, which have both had 1.1.0 and have had 1.2.0 for a day. */
export function fleet(policy = "") {
  return new Story(policy)
    .lands(PERSON, { ...at("staging", "1.1.0"), ...at("prod", "1.1.0") })
    .wait("1d")
    .lands(PERSON, { ...at("staging", "1.2.0"), ...at("prod", "1.2.0") })
    .wait("1d");
}

export function lock(story, name, until) {
  const { now } = story;
  story.actions.push({
    kind: "lock",
    id: name,
    target: { name },
    by: "oncall",
    reason: "incident",
    time: now,
    since: now,
    until,
  });
  return story.wait("1s");
}
