import { expect, test } from "vitest";
import { groupWriters } from "../../../service/core/names/writer-groups.ts";

const bot = (name) => (rest) => ({
  ...{ name, email: `${name}@bots.test`, repository: "a", automation: true, hasPushed: true, onlyMerged: false },
  ...rest,
});
const [renovate, flux] = [bot("Renovate Bot"), bot("flux")];
const ana = (rest) => bot("ana")({ automation: false, pusher: "ana", ...rest });
const HISTORY = { hasPushed: false };

test.each([
  [
    "one bot in history, in two repositories, with two emails, and merged by people",
    [
      renovate({ ...HISTORY, email: "old@bots.test" }),
      renovate({ pusher: "renovate" }),
      renovate({ pusher: "renovate", repository: "b", email: "new@bots.test" }),
      renovate({ pusher: "bo", onlyMerged: true }),
      renovate({ pusher: "ana" }),
      ana(),
    ],
    [[1, 2, 0, 3, 4], [5]],
  ],
  ["a bot that only people merge", ["a", "b"].map((pusher) => renovate({ pusher, onlyMerged: true })), [[0, 1]]],
  ["clusters with an account each", [flux({ pusher: "eu" }), flux({ pusher: "us" })], [[0], [1]]],
  ["clusters with a key each", ["1", "2"].map((key) => flux({ pusher: "ana", key })), [[0], [1]]],
  [
    "clusters whose keys a person added, who also pushes",
    [flux({ pusher: "ana", key: "1" }), flux({ pusher: "ana", key: "2" }), ana()],
    [[0], [1], [2]],
  ],
  ["clusters with an email each and no pusher", [flux({ email: "eu@a" }), flux({ email: "us@a" })], [[0], [1]]],
  ["one cluster with no pusher in two repositories", [flux(), flux({ repository: "b" })], [[0, 1]]],
  [
    "history goes to the only cluster of its repository",
    [flux({ pusher: "eu" }), flux({ pusher: "us", repository: "b" }), flux({ ...HISTORY, repository: "b" })],
    [[0], [1, 2]],
  ],
  ["history that could be either's", [flux({ pusher: "eu" }), flux({ pusher: "us" }), flux(HISTORY)], [[0], [1], [2]]],
  ["a person with two keys", [ana({ key: "1" }), ana({ key: "2" }), ana()], [[0, 1, 2]]],
  ["two authors behind one account", [flux({ pusher: "ci" }), renovate({ pusher: "ci" })], [[0], [1]]],
])("%s", (_, records, expected) => {
  expect(groupWriters(records).map((group) => group.map((it) => records.indexOf(it)))).toEqual(expected);
});
