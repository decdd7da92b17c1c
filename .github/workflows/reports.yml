# Pull requests hold no generated file, so that two never conflict. This rebuilds them after a merge.
name: reports

on:
  push:
    branches: [main]
  workflow_dispatch:

concurrency: reports

permissions:
  contents: write
  pages: write
  id-token: write

jobs:
  rebuild:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: setup.cfg
      - run: make current || make reports current
      - run: .venv/bin/python tests/methods/test_first_losses.py --new
      - name: Commit what has changed
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git add results docs/methods.md README.md tests/methods/first_losses.json
          git diff --cached --quiet || { git commit -m "Rebuild the reports" && git push; }
      - run: mkdir site && cp results/index.html site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - id: pages
        uses: actions/deploy-pages@v4
