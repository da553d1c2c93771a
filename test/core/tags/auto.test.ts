import { describe, expect, it } from "vitest";
import { autoOrder } from "../../../service/core/tags/auto.ts";
import { expectBothWays, pairsOf } from "./support.ts";

const RISING = {
  versions: "0.9.12 v0.10.0 v.0.10.1 1.8 1.10 V2 3.1.4.1 3.1.4.15 12 2025.3.1",
  "large parts": "4.18446744073709551616 4.18446744073709551617 18446744073709551616.0",
  prereleases: "2.9.9 3.0.0-alpha.2 3.0.0-alpha.11 3.0.0b1 3.0.0-beta2 3.0.0RC9 3.0.0-rc10 3.0.0 3.0.1-dev",
  snapshots: "5.1.0-SNAPSHOT 5.1.0 5.2.0-SNAPSHOT",
  "version before variant": "7.1-bookworm 7.2-alpine3.19 7.3 9.0.1-abc1234",
  "lone numbers with a suffix": "7-alpine 8 9-alpine 10-slim",
  "package revisions": "6.2.1-debian-12-r8 6.2.1-debian-12-r21 6.2.2-debian-11-r0",
  "two counters": "v3.2-r900-ls98 v3.2-r900-ls101 v3.2-r1000-ls2",
  "counter after a hash": "1.4.0-9fe12ab-ls8 1.4.0-0123456-ls11",
  distributions: "v1.31.2-rc1+k3s1 v1.31.2+k3s1 v1.31.2-k3s2 v1.31.2_k3s10",
  "chart builds": "0.7.0+2 0.7.0_10 0.7.1",
  "dotted counters": "16.4.1-ee.2 16.4.1-ee.10",
  "post releases": "2.2.0.post2 2.2.0.post10",
  "git describe": "v4.0.0-rc1 v4.0.0-rc1-3-gfedcba9 v4.0.0 v4.0.0-8-g7654321 v4.0.0-12-g00aa11b v4.0.1",
  java: "8u92-b14-jre 8u402-b06-jre 21.0.2_9-jre 21.0.2_13-jre 21.0.10_1-jdk",
  "joined prefix": "alpine3.9 alpine3.20",
  "prefix with a number": "pg16-v1.9 pg16-v1.12",
  "prefix with a version": "cuda-12.1-v1.9.0 cuda-12.1-v1.10.0",
  "stamp after a version": "0.0.0-20230102030405-ffffff0 0.0.0-20230102030406-000000a",
  "epoch stamps":
    "main-ffab12cd-1700000000 main-20240112-1700000001 main-1234567-1700000002500 main-1700000003-abcdefa",
  "date stamps": "qa-ff00aa1-20250301095959 qa-7654321-202503011000 qa-0a0a0a0-20250301-100100z qa-20250302",
  "date before a hash": "20241231-ffffff1 2025-01-01-1234567 2025-01-02T08-00-00Z-0000abc v20250103-abc1234",
  "date and counter": "jammy-20250101.2 jammy-20250101.10 jammy-20250211",
  "counter before a hash": "main-9-fedcba9 main-10-1234567 main-250-0000abc",
  "counter after a hash in the prefix": "main-fedcba9-9 main-1234567-10",
  "pipeline ids": "main-fedcba9-998877665 main-00aa11b-10203040506",
  "lone counters": "7 99 100 54321",
  "joined counters": "b999 b4000 b10000",
  chartpress:
    "1.0.0-0.dev.git.998.hfe12ab3 1.0.0-0.dev.git.1001.h1234567 1.0.0-0.dev.git.1002.h0012e45 " +
    "1.0.0-0.dev.git.1010.h20250101 1.0.1-0.dev.git.7.habcdefa",
  "chartpress after a prerelease": "2.0.0-beta.1.git.9.hfe12ab3 2.0.0-beta.1.git.10.h1234567 2.0.0-beta.2 2.0.0",
  "older chartpress": "0.3.0-n9.hfe12ab3 0.3.0-n012.h7654321 0.3.0-n100.h1234567 0.3.0-n1000.h00aa11b2",
  "a letter and a counter": "c7 c0012 c0999 c1000",
  "a letter and a counter with a variant": "c0012 c0013_east c0020_east c0100_west",
  "a letter and a counter after a prefix": "app-k007 app-k099 app-k100",
  "a letter and a counter after a version": "1.2.0-c0099 1.2.0-c0100 1.2.0-c1000",
  "a leading date, whatever follows":
    "20250101-main 20250102-feature 2025-01-03-090000-candidate-v2.0.0-dev 2025-01-03T10-00-00Z-v1.0.0 " +
    "202501041200-base-20241201120000 20250105-base-20241101 v20250106_arm64",
  "a leading Unix time, whatever follows": "1700000000-main 1700000001-v0.1.0 1700000002500-abc1234-fix",
  "a time after a leading date": "20250101-main-1735700000 20250101-main-1735700060",
  "run ids of 8 digits": "48210034 48210100 48219977",
  "run ids of 9 digits": "ci-912300001-arm64 ci-912399999-arm64",
  "run ids of 10 digits": "main-8450000017 main-8451200000 main-8459999999",
  "run ids that look like an early Unix time": "main-1104000017 main-1104900000",
  "run ids of 11 digits": "main-17000000001 main-21000000000",
  "run ids of 12 digits": "main-845000001700 main-845900000000",
  "run ids with attempts": "main-8450000017-1 main-8450000017-3 main-8450000020-1",
  "run ids after a version": "1.2.0-8450000017 1.2.0-8451200000 1.2.1-8450000001",
  "run ids with attempts after a version": "1.2.0-8450000017-2 1.2.0-8451200000-1",
  "a counter after an all-digit hash": "main-87654321-10 main-12345678-11 main-abcdef12-12",
  "prerelease of a variant": "3.0.0-rc1-apache 3.0.0-rc2-apache 3.0.0-apache",
  "prerelease and a build of the release": "3.0.0-rc1 3.0.0-debian-12-r0",
  "prerelease and build metadata": "3.0.0-rc1 3.0.0+acme.1",
  "one unranked word": "4.1.0-debug.4 4.1.0-debug.10 4.1.1-beta.1",
  "one pull request": "pr-41-fedcba9-20250101120000 pr-41-1234567-20250102120000",
};

const UNORDERED = {
  "floating versions": "5 5.2 5.2.0 5.2.0.1-alpine",
  "floating prerelease": "2.0.0-rc 2.0.0-rc2",
  "build against version": "312 4.0.1 20250101",
  "hashed counter against version": "12-abc1234 4.0.1",
  "counter against a branch's name": "v201 v2-filter-test",
  variants: "3.3.0 3.3.0-alpine3.18 3.3.0-alpine3.19 3.3.0-java17 3.3.0-java21 3.3.0-dev 3.3.0-1 3.3.0-hotfix",
  "base images": "3.3.0-debian-11-r9 3.3.0-debian-12-r0 3.3.0-arm-v6 3.3.0-arm-v7",
  "unrelated stages": "1.0.0-preview.1 1.0.0-beta.2",
  "hashes after a version": "1.2.3-abc1234 1.2.3-1234567 1.2.3-7654321 1.2.3.12ab34c 1.2.3.99ab34c",
  hashes: "1234567 7654321 12345678 87654321 1234567890 1098765432 12e4567 abcdef1 a1b2c3 012345678901",
  "labelled hashes": "sha-123456 sha-654321 sha-abc1234 main-1234567 main-7654321",
  prefixes: "qa-abc1234-1700000000 live-abc1234-1700000001 pg15-v1.0 pg16-v1.1 jammy-20250101 noble-20250102",
  "versions in prefixes": "cuda-12.1-v1.2.0 cuda-11.8-v1.3.0 b16.20220627.1 b3.20220628.1",
  "branches after a prefix and a stamp": "app-20250101-main app-20250102-feature",
  "suffixes of one leading stamp": "20250101-main 20250101-feature",
  "pull requests after a leading stamp": "20250101-pr-8 20250102-pr-7 20250103-main",
  "a lone number with a suffix against a version": "31-buildf00ba47 0.4.2",
  "a lone number with a variant against a version": "8-alpine 7.3-alpine",
  "unranked prerelease words": "4.1.0-debug.4 4.1.0-beta.2 4.1.0-nightly.7 4.1.0-dev 4.1.0-0.dev.git.12.hfe12ab3",
  "chartpress builds of one count": "0.3.0 0.3.0-n012.h1234567 0.3.0-n012.h1234568 0.3.0-n012.hfe12ab3",
  "hashes after h": "h1234567 h1234568 h123456 h123457 h48210034 h48210035",
  "hashes that start with a letter": "c004312 c004313 a123456 a123457 c00431 c00432 e12345678 e12345679",
  "counters of different letters": "c0041 k0002 app-c0042",
  "a letter and a number that name something":
    "x86 x64 i386 i686 h264 h265 gpu-t4 gpu-t40 T1234 T1235 fix-a123 fix-a124",
  "such names after a version": "1.0-i386 1.0-i686 1.0-j11 1.0-j17 1.0-h100 1.0-h200 1.0-j11-abc1234 1.0-j17-abc1235",
  "ids that start differently": "main-48210034 main-48220034 main-8450000017 main-8460000017 main-845000001700",
  "ids that start differently, with attempts": "main-8450000017-2 main-8460000017-1",
  "ids that start differently after a version":
    "1.2.0-8450000017 1.2.0-8460000017 1.2.0-8470000017-2 1.2.0-8480000017-1",
  "digits that are no run id": "4821003 4821004 04821003 04821004 sha-48210034 sha-48210035 pr-48210034 pr-48210035",
  "a run id against a Unix time": "main-1104000017 main-1700000000",
  "pull requests": "pr-7 pr-8 PR9 PR10 pr-7-abc1234 pr-8-abc1234-1700000000 pr-9-abc1234-1700000001 7-merge 8-merge",
  "pull requests after a version": "1.0.0-pr.7 1.0.0-pr.8 1.0.1-pr.6",
  tickets: "OPS-12 OPS-13 issue-4 issue-5",
  "one moment": "qa-abc1234-202501011200 qa-def5678-202501011200 qa-abc1234-20250101120030",
  "kinds of stamp": "qa-1700000000 qa-20250101120000 qa-15",
  "year last": "31-12-2024 01-01-2025 02.01.2025",
  "dropped century": "2023.12.1 24.1.0",
  "stamp parts of mixed precision": "1.0.20250101120000 1.0.202501021200",
  "not tags": " latest stable ${TAG} ${TAG:=1.2.3} {{.Values.tag}} ^1.2.0 ~1.3 1.* 9.9.9",
};

describe("the automatic order", () => {
  it.each(Object.entries(RISING))("orders %s", (_kind, tags) => {
    for (const [from, to] of pairsOf(tags)) expectBothWays(autoOrder, from, to, "up");
  });

  it.each(Object.entries(UNORDERED))("gives no order to %s", (_kind, tags) => {
    for (const [from, to] of pairsOf(tags)) expectBothWays(autoOrder, from, to, "unordered");
  });

  it("does not count a leading v or a digest", () => {
    for (const [from, to] of pairsOf("4.5.6 v4.5.6 4.5.6@sha256:aa v4.5.6@sha256:bb")) {
      expectBothWays(autoOrder, from, to, "same");
    }
    expectBothWays(autoOrder, "latest@sha256:aa", "latest@sha256:bb", "same");
    expectBothWays(autoOrder, "4.5.6@sha256:ff", "4.5.7@sha256:00", "up");
  });

  it("keeps run ids that have no order in different families, so that a pin's floors stay few in each", () => {
    const tags = ["main-8450000017", "main-8460000017", "main-845000001700", "main-48210034"];
    expect(new Set(tags.map(autoOrder.family)).size).toBe(tags.length);
  });

  it("has one family for each prefix and pull request, and none for a hash", () => {
    const tags = ["1.2.3", "arm64-1.2.3", "pr-1-abc1234-1700000000", "pr-2-abc1234-1700000000", "qa-1700000000"];
    expect(new Set(tags.map(autoOrder.family)).size).toBe(tags.length);
    for (const tag of ["", "latest", "abc1234", "1234567", "pr-1"]) expect(autoOrder.family(tag)).toBeUndefined();
  });
});
