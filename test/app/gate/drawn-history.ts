import fc from "fast-check";
import { run, scratch } from "../../support/process.ts";
import { DECLARED, EAST, manifest, OPERATOR, WEST } from "../../support/repo.ts";

const APPS = ["cart", "search", "mail"];
const FOLDERS = ["apps", "new", "old"];
/** In warn mode everything lands, as `replay` assumes. */
const POLICY = "mode: warn\nbranches: [main, release/*]\n";
const MINUTE = 60_000;
const ROUTES = ["commit", "commit", "commits", "merge", "pull", "pull", "sync", "force", "branch"];

const edit = fc.record({
  kind: fc.constantFrom("set", "set", "set", "set", "move", "move", "move and set", "copy", "delete"),
  app: fc.constantFrom("cart", ...APPS),
  folder: fc.constantFrom(...FOLDERS),
  tag: fc.constantFrom("1.0.0", "1.1.0", "1.2.0", "2.0.0", "9f3c2ab", "c41d7e0", "latest"),
  message: fc.constantFrom("Update", "Update", "Update", "Roll it back", DECLARED.message),
});
const action = fc.record({
  who: fc.constantFrom(EAST, WEST, EAST, WEST, OPERATOR),
  edits: fc.tuple(edit, edit),
  after: fc.constantFrom(5000, 5000, 5000, 2 * MINUTE, 120 * MINUTE, 8 * 24 * 60 * MINUTE),
  choice: fc.nat(11),
  service: fc.constantFrom("runs", "runs", "restarts"),
});

/** Each history takes every route at least once. */
export const histories = fc
  .tuple(
    fc.shuffledSubarray(ROUTES, { minLength: ROUTES.length }),
    fc.array(fc.constantFrom(...ROUTES), { minLength: 5, maxLength: 5 }),
    fc.array(action, { minLength: ROUTES.length + 5, maxLength: ROUTES.length + 5 }),
  )
  .map(([each, more, actions]) => [...each, ...more].map((route, index) => ({ route, ...actions[index] })));

const pathOf = (folder, app) => `${folder}/${app}.yaml`;
const fileOf = (app, tag) => manifest({ [app]: tag }, app);
const filesOf = (files, app) => Object.entries(files).filter(([path]) => path.endsWith(`/${app}.yaml`));

function edited(files, { kind, app, folder, tag }) {
  const target = pathOf(folder, app);
  const own = filesOf(files, app);
  const [path = target, text = fileOf(app, tag)] = own.find(([other]) => other !== target) ?? own[0] ?? [];
  const { [path]: _, ...others } = files;
  if (kind === "delete") return others;
  if (kind === "set") return { ...files, [path]: fileOf(app, tag) };
  if (kind === "copy") return { ...files, [target]: fileOf(app, tag) };
  return { ...others, [target]: kind === "move" ? text : fileOf(app, tag) };
}

/** `ours`, with one app's files as `theirs` has them. */
function taking(ours, theirs, app) {
  const own = new Map(filesOf(ours, app));
  return Object.fromEntries([...Object.entries(ours).filter(([path]) => !own.has(path)), ...filesOf(theirs, app)]);
}

/** A bare repository, and a model of what each of its branches has stood on. */
export class DrawnRepo {
  /** By name: `mainline`, and in `forgotten` the apps of which git no longer has the whole history. */
  branches = new Map();
  /** Where other branches leave main. A force push does not go below it. */
  shared = 1;
  count = 0;

  static async create() {
    const repo = Object.assign(new DrawnRepo(), { bare: scratch("drawn") });
    await repo.git(["init", "-q", "--bare", "-b", "main"]);
    const apps = APPS.map((app) => [pathOf("apps", app), fileOf(app, "1.2.0")]);
    const first = await repo.commit(OPERATOR, "Start", [], { ".highwater.yaml": POLICY, ...Object.fromEntries(apps) });
    await repo.land({ branch: "main", mainline: [first], forgotten: [] });
    return repo;
  }

  async git(args, input) {
    const { status, stdout, text } = await run("git", ["--git-dir", this.bare, ...args], { input });
    if (status !== 0) throw new Error(text);
    return stdout.trim();
  }

  async commit({ name, email }, subject, parents, files) {
    const data = (text) => `data ${Buffer.byteLength(text)}\n${text}`;
    const lines = [
      `commit refs/drawn/${++this.count}\nmark :1`,
      `committer ${name} <${email}> ${Date.now() / 1000} +0000`,
      data(`${subject}\n\nNumber ${this.count}\n`),
      ...parents.map(({ id }, index) => `${index === 0 ? "from" : "merge"} ${id}`),
      "deleteall",
      ...Object.entries(files).map(([path, text]) => `M 644 inline ${path}\n${data(text)}`),
      "\nget-mark :1\n",
    ];
    return { id: await this.git(["fast-import", "--quiet"], lines.join("\n")), files };
  }

  /** Makes the commits of a push. `checked` is what `check` is given, if it can judge that push. */
  async prepare({ route, who, edits, choice }) {
    const names = [...this.branches.keys()];
    const branch = route === "branch" ? `release/${names.length}` : names[choice % names.length];
    const { mainline, forgotten } = this.branches.get(route === "branch" ? "main" : branch);
    const [tip, [first, second]] = [mainline.at(-1), edits];
    const earlier = Math.max(0, mainline.length - 2 - (choice % 3));
    const on = (parent, it) => this.commit(who, it.message, [parent], edited(parent.files, it));
    const merge = (subject, parents, theirs) =>
      this.commit(who, subject, parents, taking(tip.files, theirs.files, first.app));
    const adding = (...commits) => ({
      branch,
      old: tip.id,
      mainline: [...mainline, ...commits],
      forgotten,
      checked: commits.at(-1).id,
    });
    if (route === "branch") {
      const kept = mainline.slice(0, earlier + 2);
      this.shared = Math.max(this.shared, kept.length);
      return { branch, mainline: kept, forgotten };
    }
    if (route === "force") {
      const kept = mainline.slice(0, Math.max(earlier + 1, this.shared));
      const dropped = mainline.slice(kept.length);
      const textOf = ({ files }, app) => filesOf(files, app).sort().join();
      const touched = APPS.filter((app) => dropped.some((it) => textOf(it, app) !== textOf(kept.at(-1), app)));
      const commit = await on(kept.at(-1), first);
      return { branch, old: tip.id, mainline: [...kept, commit], forgotten: [...forgotten, ...touched] };
    }
    if (route === "pull") {
      const own = await on(mainline[earlier], first);
      const subjects = [`Merge branch '${branch}' of host:fleet`, `Merge remote-tracking branch 'origin/${branch}'`];
      return adding(await merge(subjects[choice % 2], [own, tip], own));
    }
    const other = this.branches.get(names[(choice + 1) % names.length]).mainline.at(-1);
    if (route === "sync" && other !== tip) return adding(await merge("Merge the other branch", [tip, other], other));
    const commit = await on(tip, first);
    if (route === "commits") return adding(commit, await on(commit, second));
    if (route !== "merge") return adding(commit);
    return { ...adding(await merge("Merge topic", [tip, commit], commit)), checked: commit.id, isMerge: true };
  }

  async land({ branch, mainline, forgotten }) {
    await this.git(["update-ref", `refs/heads/${branch}`, mainline.at(-1).id]);
    this.branches.set(branch, { mainline, forgotten });
  }

  get tips() {
    return new Map([...this.branches].map(([name, { mainline }]) => [name, mainline.at(-1).id]));
  }
}
