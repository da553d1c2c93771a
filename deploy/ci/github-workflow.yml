# Copy to .github/workflows/highwater.yml, and require the check "highwater".
# Add no "if" and no "paths": a skipped job passes, and a skipped workflow blocks the merge.
name: Highwater
on:
  pull_request:
    branches: [main]
    # "edited" covers a change of base.
    types: [opened, reopened, synchronize, edited, labeled, unlabeled]
  merge_group:
permissions:
  contents: read
  pull-requests: read
jobs:
  highwater:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # Your copy of Highwater, at a commit that you have reviewed.
      - uses: OWNER/highwater@COMMIT
        # What the job may contact to order hashes and digests.
        # with:
        #   allow-source: https://github.com/OWNER/*
        #   allow-registry: ghcr.io
