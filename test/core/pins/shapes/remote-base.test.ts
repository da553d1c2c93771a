import { findsNone, reads } from "../table.ts";

reads("kustomization.yaml", [
  ["resources:\n- https://g.io/acme/op/config?ref=v1.2.0", "2 other g.io/acme/op/config=v1.2.0"],
  [
    "bases:\n- git@g.io:acme/op.git//config/?timeout=90&ref=1.2.0&submodules=false",
    "2 other g.io/acme/op/config=1.2.0",
  ],
  ["components:\n- g.io/acme/op?version=v1.2.0", "2 other g.io/acme/op=v1.2.0"],
]);
reads("main.tf", [['module "a" {\n  source = "git::https://g.io/a/b.git?ref=v1.2.0"\n}', "2 other g.io/a/b=v1.2.0"]]);

findsNone("kustomization.yaml", ["links:\n- https://g.io/page?ref=v1.2.0", "resources:\n- https://g.io/a?href=1.2.0"]);
