# Uses every input and output of the action, so that actionlint checks them.
name: Skills
on: pull_request
permissions: {}
jobs:
  skillvet:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - id: gate
        uses: ./
        with:
          path: .
          base: ""
          fail-on: review
          upload-sarif: true
      - if: always()
        env:
          VERDICT: ${{ steps.gate.outputs.verdict }}
          CODE: ${{ steps.gate.outputs.exit-code }}
          JSON: ${{ steps.gate.outputs.json }}
          MARKDOWN: ${{ steps.gate.outputs.markdown }}
          SARIF: ${{ steps.gate.outputs.sarif }}
        run: echo "$VERDICT $CODE $JSON $MARKDOWN $SARIF"
