# Copy to .github/workflows/ in the GitOps repository. It turns Flux's pushes to flux/CLUSTER into pull requests.
name: Flux pull request

on:
  push:
    branches: ["flux/**"]

permissions: {}

concurrency: flux-pull-request-${{ github.ref }}

jobs:
  open:
    if: ${{ !github.event.deleted }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    env:
      # What GITHUB_TOKEN does starts no workflows. This is the token of a bot account, which may write Contents and
      # Pull requests.
      GH_TOKEN: ${{ secrets.FLUX_PULL_REQUEST_TOKEN }}
      GH_REPO: ${{ github.repository }}
      BASE: ${{ github.event.repository.default_branch }}
      BRANCH: ${{ github.ref_name }}
    steps:
      - name: Open a pull request, and have it merge when its checks pass
        run: |
          pull=$(gh pr list --head "$BRANCH" --base "$BASE" --state open --json url,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].url // empty')
          if [ -z "$pull" ]; then
            pull=$(gh pr create --head "$BRANCH" --base "$BASE" \
              --title "Update images from $BRANCH" --body "Opened for Flux image automation.")
          fi
          gh pr merge "$pull" --auto --squash
