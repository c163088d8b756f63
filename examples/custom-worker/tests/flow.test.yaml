# With the custom processor stubbed, the stock millrace runs these. This folder's own
# worker has the test command too, and could list Hide under real.
tests:
  - name: only the pseudonym is logged
    stubs:
      Hide: {attributes: {email: 0f3a}}
    input:
      - {at: Generate, attributes: {email: ada@example.com}}
    expect:
      - at: Log
        flowFiles: [{attributes: {email: 0f3a}}]

  - name: an address that cannot be hidden is not logged
    stubs:
      Hide: {relationship: failure}
    input:
      - {at: Generate, attributes: {email: ada@example.com}}
    expect:
      - {at: Log, count: 0}
      - {at: Failed, count: 1}
