configMapFiles:
  redact: {Redact.py: ../Redact.py}
# Python can do anything, so it runs only when a test says so.
real: [Redact]
tests:
  - name: card numbers are replaced
    input:
      - at: Generate
        attributes: {kind: card}
        content: Charge 4111111111111111, or else 5500000000000004.
    expect:
      - at: Redact
        relationship: success
        flowFiles:
          - content: Charge [card], or else [card].
            attributes: {redactions: 2}
