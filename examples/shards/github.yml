# An audit in four shards, of a mirror that is the repository. It has not been run on GitHub.
# Add a step to each job that puts skillvet on the path. Each shard starts from the last merged database.
# GitHub may evict a cache, and the decisions with it: keep audit.db in storage of your own if you rely on them.
on:
  schedule: [{ cron: "17 3 * * *" }]
permissions: { contents: read }
concurrency: audit
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      matrix: { shard: [1, 2, 3, 4] }
    env: { SHARD: "${{ matrix.shard }}" }
    steps:
      - uses: actions/checkout@v4
        with: { path: mirror, persist-credentials: false }
      - uses: actions/cache/restore@v4
        with: { path: audit.db, key: "audit-${{ github.run_id }}", restore-keys: audit- }
      - run: |
          if [ -e audit.db ]; then mv audit.db "shard-$SHARD.db"; fi
          skillvet audit mirror --db "shard-$SHARD.db" --shard "$SHARD/4" --fail-on never
      - uses: actions/upload-artifact@v4
        with: { name: "shard-${{ matrix.shard }}", path: shard-*.db, retention-days: 1 }
  merge:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - uses: actions/cache@v4
        with: { path: audit.db, key: "audit-${{ github.run_id }}", restore-keys: audit- }
      - uses: actions/download-artifact@v4
        with: { pattern: shard-*, merge-multiple: true }
      - run: skillvet merge shard-*.db --db audit.db --fail-on never --format html --output audit.html
      - uses: actions/upload-artifact@v4
        with: { name: dashboard, path: audit.html }
