# Shows what a pull request does to the committed results. It needs no data and no remote.
name: metrics

on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  diff:
    runs-on: ubuntu-latest
    env:
      DVC_NO_ANALYTICS: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2  # the merge commit, and the base that is its first parent
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Outside pivotlab's own repository, the variable PIVOTLAB says where pip finds it.
      - name: Install what the comparison needs
        env:
          PIVOTLAB: ${{ vars.PIVOTLAB }}
        run: |
          pip install dvc==3.67.1 pandas scipy
          [ -z "$PIVOTLAB" ] || pip install --no-deps "$PIVOTLAB"
      - name: Compare with the base
        run: |
          export PYTHONPATH=src
          if python -c 'import pivotlab' 2> /dev/null; then
            python -c 'from pivotlab.pipeline.diff import diff; print(diff("HEAD^"))'
          else
            dvc metrics diff --md HEAD^ HEAD
          fi > "$RUNNER_TEMP/diff"
          grep -q . "$RUNNER_TEMP/diff" || echo "No metric changed." > "$RUNNER_TEMP/diff"
          { printf '## Results\n\n'; cat "$RUNNER_TEMP/diff"; } | tee "$RUNNER_TEMP/comment" >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        # A fork's token cannot write. Its diff is in the job's summary.
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/comment"
