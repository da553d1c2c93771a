// The kinds of push. Each takes a draft and gives `{tip, option}`.
import { PINS, tagOf } from "./draft.mjs";
import { changesBetween, EMPTY } from "./model/values.mjs";
import { LEADING, MERGE, MERGES_OF_REVERTS, NOT_LEADING, PLACEHOLDERS, PLAIN, REASON, REASONS } from "./wording.mjs";

const SUBJECTS = [...LEADING, ...NOT_LEADING];
const OPTION = "rollback=it crashes";

const isDeclaration = ({ parents, message }) => parents.length === 1 && [...REASONS, ...LEADING].includes(message);
const saying = (messages) => (draft) => ({ tip: draft.commit(draft.random.pick(messages)) });
const writing = (tag) => (draft) => {
  const pin = [draft.pin, ...PINS].find((it) => draft.base.tags[it] !== tag);
  return { tip: draft.commit(PLAIN, { [pin]: tag }) };
};
const withOption = (move) => (draft) => ({ ...move(draft), option: OPTION });

/** A bot writes what it last saw in the registry, in one commit or a few. */
function update(draft) {
  const { random, newest, writer } = draft;
  let tip = draft.base;
  for (let left = random.percent(12) ? 2 + random.below(2) : 1; left > 0; left--) {
    const changes = {};
    for (const pin of random.shuffled(PINS).slice(0, random.percent(20) ? 2 : 1)) {
      const seen = tagOf(pin, newest[pin] - random.below(writer.lag + 1));
      changes[pin] = seen === tip.tags[pin] || random.percent(25) ? draft.release(pin) : seen;
    }
    tip = draft.commit(PLAIN, changes, tip);
  }
  return { tip };
}

function leaveLatest(draft) {
  const pin = PINS.find((it) => draft.base.tags[it] === "latest") ?? draft.pin;
  return { tip: draft.commit(PLAIN, { [pin]: draft.value(pin) }) };
}

function naming(draft, id) {
  const subject = draft.random.pick([PLAIN, LEADING[0]]);
  return draft.random.percent(50) ? `revert ${id}` : `${subject}\n\nThis reverts commit ${id}.`;
}

/** Undoes a recent commit's pin, and with `isWider` also a pin that the commit did not change. */
const revert = (isWider) => (draft) => {
  const named = draft.random.pick(draft.line.slice(0, 4));
  const own = draft.pinsOf(named);
  const pins = [own[0] ?? draft.pin, isWider && draft.random.shuffled(PINS).find((pin) => !own.includes(pin))];
  const changes = Object.fromEntries(pins.filter(Boolean).map((pin) => [pin, draft.value(pin)]));
  return { tip: draft.commit(naming(draft, named.id), changes) };
};

function revertUnknown(draft) {
  const id = [...draft.base.id].reverse().join("");
  return { tip: draft.commit(naming(draft, id)) };
}

/** For each message, a new release and then the value that the last declaration left, which is likely to be held. */
const putBack = (messages) => (draft) => {
  const declaration = draft.line.find(isDeclaration) ?? draft.base;
  const [pin = draft.pin] = draft.pinsOf(declaration);
  const left = declaration.parents[0]?.tags[pin] ?? draft.value(pin);
  let tip = draft.base;
  for (const message of messages) {
    tip = draft.commit(message, { [pin]: left }, draft.commit(PLAIN, { [pin]: draft.release(pin) }, tip));
  }
  return { tip };
};

/** Commits on `parent` that each move the draft's pin on. A `true` among `messages` is one that declares. */
function side(draft, parent, messages) {
  const declaring = draft.random.pick(draft.random.percent(50) ? REASONS : LEADING);
  const taken = [parent.tags[draft.pin]];
  let tip = parent;
  for (const message of messages) {
    // Only a change that goes down shows whether a person's step counts as declared.
    const lower =
      draft.random.percent(80) && draft.below(tip === parent ? draft.base.tags[draft.pin] : taken.at(-1), taken);
    taken.push(lower || draft.value(draft.pin, taken));
    tip = draft.commit(message === true ? declaring : message, { [draft.pin]: taken.at(-1) }, tip);
  }
  return tip;
}

/** A fork at which the draft's pin has the branch's value, or one at which it has another. */
function forkWhere(draft, isSame) {
  const fits = ({ tags }) => (tags[draft.pin] === draft.base.tags[draft.pin]) === isSame;
  return draft.line.slice(1).find(fits) ?? draft.base;
}

const merge =
  (isSame, messages, subjects = [MERGE]) =>
  (draft) => {
    const brought = side(draft, forkWhere(draft, isSame), messages);
    const changes = { [draft.pin]: brought.tags[draft.pin] };
    return { tip: draft.host.commit(draft.writer, [draft.base, brought], changes, draft.random.pick(subjects)) };
  };

/** Squashes the last commits, so that only what follows differs from the branch. */
function squashed(draft, changes = {}) {
  const fork = draft.fork();
  return draft.commit(PLAIN, { ...changesBetween(fork, draft.base), ...changes }, fork);
}

const rewrite = (messages) => (draft) => ({ tip: side(draft, squashed(draft), messages) });

/** The declaring commit starts from a value that the branch does not have. */
function rewriteFromElsewhere(draft) {
  return { tip: side(draft, squashed(draft, { [draft.pin]: draft.release() }), [true]) };
}

function drop(draft, author = draft.writer) {
  return { tip: draft.commit(PLAIN, { [draft.pin]: draft.release() }, draft.fork(), author) };
}

/** A bot with an old clone replays someone's declaration, whose pin may have moved on since, under its own commit. */
function rebaseDeclaration(draft) {
  const old = draft.random.pick(draft.line.filter(isDeclaration)) ?? draft.commit(REASON);
  const changes = changesBetween(old.parents[0], old);
  const before = Object.fromEntries(Object.keys(changes).map((pin) => [pin, old.parents[0].tags[pin]]));
  const replayed = draft.commit(old.message, changes, squashed(draft, before), old.author);
  return { tip: draft.commit(PLAIN, {}, replayed) };
}

const ANYONE = {
  "Rollback line": [2, saying(REASONS)],
  "Rollback placeholder": [1, saying(PLACEHOLDERS)],
  "revert of a known commit": [1, revert(false)],
  "revert of a known commit, and another pin": [1, revert(true)],
  "revert of an unknown commit": [1, revertUnknown],
  "push option": [1, withOption(saying([PLAIN]))],
  "force push, undeclared": [1, drop],
  "force push, declared from the branch's value": [1, rewrite([true])],
};

/** By name, how many of each a writer makes in a round, and how. */
export const MOVES = {
  bot: {
    update: [14, update],
    "earlier value": [2, saying([PLAIN])],
    "leading subject": [2, saying(LEADING)],
    "subject that does not lead": [1, saying(NOT_LEADING)],
    ...ANYONE,
    "down to a held value, by a line": [1, putBack([REASON])],
    "down to a held value, by a line and again by a subject": [1, putBack([REASON, LEADING[0]])],
    "force push of an old declaration": [1, rebaseDeclaration],
    latest: [1, writing("latest")],
    null: [1, writing("null")],
    "empty file": [1, writing(EMPTY)],
    "leaving latest": [2, leaveLatest],
  },
  person: {
    undeclared: [2, saying([PLAIN])],
    subject: [3, saying(SUBJECTS)],
    ...ANYONE,
    "merge, declared from the branch's value": [1, merge(true, [true])],
    "merge, declared in two commits": [1, merge(true, [true, true])],
    "merge, declared from another value": [1, merge(false, [true])],
    "merge, declared part of the way": [1, merge(true, [true, PLAIN])],
    "merge with its own Rollback line": [1, merge(false, [PLAIN], [`${MERGE}\n\nRollback: it crashes`])],
    "merge with revert in its generated subject": [1, merge(true, [PLAIN], MERGES_OF_REVERTS)],
    "force push, declared from another value": [1, rewriteFromElsewhere],
    "force push, declared part of the way": [1, rewrite([true, PLAIN])],
    "force push with the push option": [1, withOption(drop)],
    "force push of a bot's commit": [1, (draft) => drop(draft, { name: "renovate", isBot: true })],
    latest: [2, writing("latest")],
  },
};
