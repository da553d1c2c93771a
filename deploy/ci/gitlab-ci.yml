# Include this in .gitlab-ci.yml, and turn on "Pipelines must succeed".
highwater:
  image: node:22
  needs: []
  inherit:
    default: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # Your copy of Highwater, at a commit that you have reviewed.
    HIGHWATER_SOURCE: https://gitlab.com/OWNER/highwater.git
    HIGHWATER_REVISION: COMMIT
  script:
    - |
      if [ "$CI_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        echo "highwater: could not decide: a fork's target branch may be stale. Run the pipeline in the parent project." >&2
        exit 2
      fi
    - |
      source=$(mktemp -d)
      home=$(mktemp -d)
      git init --quiet "$source"
      git -C "$source" fetch --quiet --depth 1 "$HIGHWATER_SOURCE" "$HIGHWATER_REVISION"
      git -C "$source" checkout --quiet FETCH_HEAD
      sh "$source/deploy/ci/build.sh" "$home"
    - |
      base=origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
      default=origin/$CI_DEFAULT_BRANCH
      git fetch --quiet --no-tags origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/$base" \
        "+refs/heads/$CI_DEFAULT_BRANCH:refs/remotes/$default"
      if [ "${CI_MERGE_REQUEST_EVENT_TYPE:-}" = merge_train ]; then
        set -- "$CI_COMMIT_SHA"
      else
        set -- "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}" --merge
      fi
      node "$home/dist/cli/main.js" check "refs/remotes/$base" "$@" --pusher="$GITLAB_USER_LOGIN" \
        --default-branch "refs/remotes/$default" --format gitlab >gl-code-quality-report.json
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
