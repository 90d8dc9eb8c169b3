# Copy to .github/workflows/gavel.yml, and point OWNER/gavel@COMMIT at your copy of Gavel.
name: Gavel

on:
  pull_request:
  schedule:
    - cron: "17 4 * * *"
  push:
    tags: ["v*"] # make your release job need this one
  workflow_dispatch:

permissions:
  contents: read
  pull-requests: write # for the comment

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      # Install what your app needs, or start it.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install -r requirements.txt

      # A pull request runs the smoke cases, with cached verdicts. The rest run every case and ask the
      # judge afresh, since even a pinned model can drift.
      - id: gavel
        uses: OWNER/gavel@COMMIT
        with:
          tags: ${{ github.event_name == 'pull_request' && 'smoke' || '' }}
          no-cache: ${{ github.event_name != 'pull_request' }}
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - if: always() && steps.gavel.outputs.reports != ''
        uses: actions/upload-artifact@v6
        with:
          name: gavel-reports
          path: ${{ steps.gavel.outputs.reports }}
