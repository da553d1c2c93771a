import { test } from "vitest";
import { pushWith } from "../cli/setup/gitlab-support.ts";
import { withTags } from "../support/hook.ts";
import { cart, DECLARED, OPERATOR } from "../support/repo.ts";
import { Service } from "../support/service.ts";

const service = await Service.start();

test.each([
  ["Gitea 1.25", (id) => ({ GITEA_PUSHER_NAME: "ops", GITEA_DEPLOY_KEY_ID: id })],
  ["later Gitea", (id) => ({ GITEA_PUSHER_NAME: "gitea:deploy-key", GITEA_PUSHER_EXT_DOER_DATA: `deploy-key:${id}` })],
])("a deploy key is known by its id on %s", async (_, variables) => {
  const repo = await withTags(service, ["1.2.0"], { policy: "rollbackBy: [deploy-key-7]" });
  pushWith(repo, ({ key }) => ({ GITEA_REPO_ID: "1", GITEA_REPO_NAME: "fleet", ...variables(key) }));
  await repo.refuses("downgrade", { ...OPERATOR, key: "8" }, cart("1.1.0"), DECLARED);
  await repo.accepts({ ...OPERATOR, key: "7" }, cart("1.1.0"), DECLARED);
});
