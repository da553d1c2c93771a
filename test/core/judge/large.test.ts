import { expect, test } from "vitest";
import { Ledger } from "../../../service/core/ledger/ledger.ts";
import { stateAfter, workOutState } from "../../../service/core/pin-state/pin-state.ts";
import { finish } from "../../../service/core/work.ts";
import { BOT, PERSON, RIVAL, Story } from "../../support/story.ts";

const COUNT = 2000;
const range = (from = 0) => Array.from({ length: COUNT }, (_, index) => from + index);
const pin = (file, minor) => ({
  file: `${file}.yaml`,
  key: "",
  image: "web",
  tag: `1.${minor}.0`,
  digest: "",
  line: 1,
});
const upgrade = (file, minor) => ({ before: minor > 0 ? pin(file, minor - 1) : undefined, after: pin(file, minor) });
const stepOf = (story, writer, changes) => ({ ...story.step(writer, {}), changes });

/** `reads` counts how often anything looks at the writer of a step that has landed. */
function storyOf(policy, writerAt, changesOfSteps) {
  const story = Object.assign(new Story(policy), { reads: 0 });
  for (const [index, changes] of changesOfSteps.entries()) {
    const step = stepOf(story, writerAt(index), changes);
    const { writer } = step;
    story.ledger.append(Object.defineProperty(step, "writer", { get: () => ++story.reads && writer, set() {} }));
  }
  return story;
}
const wide = (policy, writer) =>
  storyOf(policy, () => writer, [range().map((file) => upgrade(file, 0)), range().map((file) => upgrade(file, 1))]);
const long = (policy, writerAt = () => BOT) =>
  storyOf(
    policy,
    writerAt,
    range().map((minor) => [upgrade("web", minor)]),
  );
const SCOPES = ["windowScope: pin", "windowScope: file", "windowScope: branch"];

test.each([...SCOPES.map((policy) => [policy, BOT, 0]), ["", RIVAL, COUNT], ["throttle: 1m", PERSON, 0]])(
  "with %j, a push of many pins looks at each recent change a few times",
  (policy, writer, refusals) => {
    const story = wide(policy, writer);
    const changes = range().map((file) => upgrade(file, 2));
    expect(finish(story.judge().judgingPush([stepOf(story, BOT, changes)])).findings).toHaveLength(refusals);
    expect(story.reads).toBeLessThan(COUNT * 30);
  },
);

test.each(SCOPES)("with %j, so does a replay of many commits in one minute", (policy) => {
  const story = long(policy, (index) => (index % 2 ? BOT : PERSON));
  const judge = story.judge();
  expect(story.ledger.entriesAfter(1).flatMap((entry) => judge.enforcing().judgeEntry(entry))).toEqual([]);
  expect(story.reads).toBeLessThan(COUNT * 30);
});

test("asking for a pin's latest state between its earlier ones does not start its history again", () => {
  const story = long("");
  const [latest] = story.ledger.latestEvents();
  for (const { events } of story.ledger.entriesAfter(0)) {
    expect(stateAfter(story.policy, events[0]).pastValues.size).toBe(events[0].entry.position);
    expect(stateAfter(story.policy, latest).pastValues.size).toBe(COUNT);
  }
  expect(story.reads).toBeLessThan(COUNT * 30);
});

test.each([
  [
    "many pins",
    () => wide("", PERSON),
    (story) => [
      stepOf(
        story,
        BOT,
        range().map((file) => upgrade(file, 2)),
      ),
    ],
  ],
  ["many commits", () => long(""), (story) => range(COUNT).map((minor) => stepOf(story, BOT, [upgrade("web", minor)]))],
  ["a pin with a long history", () => long(""), (story) => [stepOf(story, BOT, [upgrade("web", COUNT)])]],
])("judging %s pauses often", (_, make, stepsOf) => {
  const story = make().wait("1h");
  const work = story.judge().judgingPush(stepsOf(story));
  let most = 0;
  for (let isDone = false; !isDone; most = Math.max(most, story.reads)) {
    story.reads = 0;
    isDone = work.next().done;
  }
  expect(most).toBeLessThan(COUNT / 2);
});

test("a state that is being worked out is not disturbed during a pause", () => {
  const { ledger, policy } = long("");
  const [early, middle, last] = [1, COUNT / 2, COUNT].map((position) => ledger.fork(position).last.events[0]);
  stateAfter(policy, early);
  const paused = workOutState(policy, middle);
  expect(paused.next().done).toBe(false);
  expect(stateAfter(policy, last).pastValues.size).toBe(COUNT);
  expect(finish(paused).pastValues.size).toBe(COUNT / 2);
});

test("a chain of many forks is read without overflowing the stack", () => {
  const story = new Story();
  let ledger = new Ledger();
  for (let minor = 0; minor < 20_000; minor++) {
    ledger = ledger.fork();
    ledger.append(stepOf(story, BOT, [upgrade("web", minor)]));
  }
  expect(ledger.latestEvents().map((event) => event.pin.tag)).toEqual(["1.19999.0"]);
  expect(ledger.fork(7).latest(pin("web", 0)).pin.tag).toBe("1.6.0");
  expect(ledger.latest(pin("api", 0))).toBeUndefined();
});
