# Include this in .gitlab-ci.yml, and turn on "Pipelines must succeed". See docs/guides/ci.md for the other settings.
#
# The job joins the pipelines that the project has, and starts none: GitLab would take a merge request pipeline that
# held only this job over a branch pipeline with failed tests. Where a pipeline may have no other job, add this to
# .gitlab-ci.yml, or there is no pipeline and nothing can merge:
#
#   workflow:
#     rules:
#       - if: $CI_PIPELINE_SOURCE == "merge_request_event"
#       - if: $CI_COMMIT_REF_PROTECTED == "true" || $CI_COMMIT_TAG
#   highwater:
#     stage: test
highwater:
  image: node:22
  # Every project has this stage, whatever its "stages" are, and GitLab starts no pipeline for it alone.
  stage: .post
  needs: []
  inherit:
    default: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH && $CI_COMMIT_REF_PROTECTED != "true"
  variables:
    GIT_DEPTH: "0"
    # Your copy of Highwater, at a commit that you have reviewed.
    HIGHWATER_SOURCE: https://gitlab.com/OWNER/highwater.git
    HIGHWATER_REVISION: COMMIT
    # What the job may contact to order hashes and digests, with commas between several.
    # HIGHWATER_ALLOW_SOURCE: https://gitlab.com/GROUP/**
    # HIGHWATER_ALLOW_REGISTRY: registry.gitlab.com
  script:
    - |
      if [ "$CI_PROJECT_ID" != "${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}" ]; then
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
      # A branch pipeline is not told where its branch will be merged.
      target=${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}
      base=origin/$target
      default=origin/$CI_DEFAULT_BRANCH
      git fetch --quiet --no-tags origin "+refs/heads/$target:refs/remotes/$base" \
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
