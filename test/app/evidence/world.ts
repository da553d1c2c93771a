import { hash } from "node:crypto";
import { RepoEvidence } from "../../../service/app/evidence/repo-evidence.ts";
import { evidenceSource, prepareJudge } from "../../../service/app/gate/prepare-judge.ts";
import { CommitGraph } from "../../../service/core/evidence/commit-graph.ts";
import { verdictOf } from "../../../service/core/judge/finding.ts";
import { pinStatuses } from "../../../service/core/pin-state/status.ts";
import { finish } from "../../../service/core/work.ts";
import { Story } from "../../support/story.ts";

export const web = (value, file = "web.yaml") => ({ [file]: `image: registry.example/acme/web:${value}\n` });

/** A story whose source and registry are tables in memory. */
export class World extends Story {
  /** Each commit's parents, and the default branch's tip. */
  commits = new Map();
  main = undefined;
  /** By tag or digest. */
  images = new Map();
  isSourceDown = false;
  isRegistryDown = false;
  gets = 0;

  constructor(policy = "", { hasRegistries = false } = {}) {
    super(`window: off\nsources: [{repository: /srv/acme/web}]\n${policy}`);
    this.hasRegistries = hasRegistries;
    this.restart();
  }

  /** As on a replica with an empty disk. */
  restart() {
    const source = { label: "acme/web", graph: new CommitGraph(), load: async () => {} };
    source.refresh = async () => {
      source.last = { failure: this.isSourceDown ? "it is down" : undefined };
      if (this.isSourceDown) return;
      for (const [id, parents] of this.commits) source.graph.add(id, parents);
      if (this.main) source.graph.markDefault(this.main);
    };
    const answer = (reference, field) => {
      if (this.isRegistryDown) return { outcome: "unknown", cause: "it is down" };
      const image = this.images.get(reference);
      return image ? { outcome: "present", value: image[field] } : { outcome: "absent" };
    };
    const registries = {
      allowsAny: this.hasRegistries,
      allows: () => true,
      digest: async (_, reference) => answer(reference, "digest"),
      details: async (_, reference) => {
        this.gets++;
        return answer(reference, "details");
      },
    };
    this.evidence = new RepoEvidence({ sources: { open: () => source }, registries });
  }

  /** Gives its id. With `on`, it is on a branch from that commit. */
  commit({ on, merges = [], start = "a" } = {}) {
    const id = (start + hash("sha1", String(this.commits.size))).slice(0, 40);
    this.commits.set(id, [on ?? this.main ?? [], merges].flat());
    if (!on) this.main = id;
    return id;
  }

  line(count) {
    return Array.from({ length: count }, () => this.commit());
  }

  /** Gives the new image's digest. */
  publish(tag, details = {}) {
    const image = { digest: `sha256:${hash("sha256", `${this.images.size} ${tag}`)}`, details };
    this.images.set(tag, image).set(image.digest, image);
    return image.digest;
  }

  async push(writer, files, facts) {
    const steps = [this.step(writer, files, facts)];
    const target = {
      ledger: this.ledger,
      policy: this.policy,
      sources: { evidence: evidenceSource(this.evidence, {}) },
    };
    const judged = finish((await prepareJudge(target, steps)).judgingPush(steps));
    this.findings = judged.findings;
    this.message = judged.findings.map(({ message, remedy }) => `${message} ${remedy ?? ""}`).join("\n");
    if (verdictOf(judged.findings) === "accept") {
      // As the database would give it back.
      this.ledger.append(JSON.parse(JSON.stringify(judged.steps[0])));
      Object.assign(this.files, files);
    }
    return judged.findings.map(({ rule, level }) => `${rule} ${level}`);
  }

  status() {
    return pinStatuses(this.ledger, this.policy, this.now, undefined, this.evidence.provenance(this.policy))[0];
  }
}
