import { reads } from "../table.ts";

reads("compose.yaml", [
  ["image: web:${TAG:-1.2.0}", "1 image web=1.2.0"],
  ["image: ${HUB}/web:${TAG:=1.2.0}-slim", "1 image ${HUB}/web=1.2.0-slim"],
  ["image: ${IMAGE:-acme/web:1.2.0}", "1 image acme/web=1.2.0"],
  ["image:\n  tag: ${TAG:-${RELEASE-1.2.0}}", "2 image =1.2.0"],
  ["image: web:${TAG}", "1 image web=${TAG}"],
]);

reads("Dockerfile", [
  ["ARG V=1.2.0\nFROM python:${V}-alpine", "1 image python=1.2.0-alpine"],
  ['ARG A=7 V="1.2.0"\nFROM python:$V AS a\nFROM go:$A', "1 image python=1.2.0", "1 image go=7"],
  ["ARG V=1.2.0\nARG BASE=r.io/web:v$V\nFROM $BASE", "1 image r.io/web=v1.2.0"],
  ["ARG V\nFROM web:${V:-1.2.0}", "2 image web=1.2.0"],
  ["ARG V=1.2.0\nFROM node:${V}@sha256:ab", "1 image node=1.2.0@sha256:ab"],
  ["ARG NAME=web\nFROM ${NAME}:1.2.0", "2 image ${NAME}=1.2.0"],
  ["FROM a:7\nARG V=3\nFROM web:$V", "1 image a=7", "3 image web=$V"],
]);
