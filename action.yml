name: Highwater
description: Refuses pull requests and merge groups that would take an image version backwards
inputs:
  path:
    description: The checkout to judge. It needs its whole history (fetch-depth 0).
    default: .
  token:
    description: Fetches the base branch, and reads who pushed and who added the rollback label.
    default: ${{ github.token }}
  allow-source:
    description: Globs on the URLs of source repositories that may be read, separated by commas or line breaks.
    default: ""
  allow-registry:
    description: Globs on the HOST[:PORT] of registries that may be asked, separated by commas or line breaks.
    default: ""
  base-policy:
    description: The path of a base policy, which lies under the repository's own. Keep it out of the pull request's checkout.
    default: ""
runs:
  using: composite
  steps:
    - name: Build Highwater
      id: build
      shell: bash
      run: |
        home=$(mktemp -d "$RUNNER_TEMP/highwater.XXXXXX")
        sh "$GITHUB_ACTION_PATH/deploy/ci/build.sh" "$home"
        echo "home=$home" >>"$GITHUB_OUTPUT"
    - name: Check image versions
      shell: bash
      env:
        HIGHWATER_HOME: ${{ steps.build.outputs.home }}
        HIGHWATER_PATH: ${{ inputs.path }}
        HIGHWATER_JOB_TOKEN: ${{ inputs.token }}
        HIGHWATER_ALLOW_SOURCE: ${{ inputs.allow-source }}
        HIGHWATER_ALLOW_REGISTRY: ${{ inputs.allow-registry }}
        HIGHWATER_BASE_POLICY: ${{ inputs.base-policy }}
      run: node "$HIGHWATER_HOME/dist/cli/check-action.js"
