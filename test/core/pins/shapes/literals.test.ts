import { findsNone, reads } from "../table.ts";

reads("kustomization.yaml", [
  ["literals:\n- bundle=r.io/web:1.2.0\n- replicas=3", "2 image r.io/web=1.2.0"],
  ['literals:\n- WEB_IMAGE_TAG="1.2.0"', "2 image =1.2.0"],
  ["literals:\n- RELEASE=1.2.0 # highwater: acme/web", "2 image acme/web=1.2.0"],
]);

findsNone("kustomization.yaml", ["literals:\n- VERSION=1.2.0\n- URL=db.example.com:5432/shop"]);
