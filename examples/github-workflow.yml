# Copy to .github/workflows/conformance.yml. It expects the project to install opconform,
# and its pyproject.toml to name the backend and the known failures under [tool.opconform].
name: conformance

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install .
      # The next job gives the verdict, and the annotations, once for all shards.
      - run: env -u GITHUB_ACTIONS opconform run --strict --shard ${{ matrix.index }}/4 --out shards/${{ matrix.index }}
        continue-on-error: true
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.index }}
          path: shards/${{ matrix.index }}/report.json

  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install .
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: opconform merge shards/* --out reports
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: conformance-reports
          path: reports
