tests:
  - name: an event is forwarded unchanged until the receiver takes it
    stubs:
      Forward:
        first: [{relationship: Failure}, {relationship: No Retry}]
        relationship: Original
    input:
      - {at: Receive, content: door opened}
    expect:
      - {at: Forward, count: 3}
      - at: Forward
        relationship: Original
        flowFiles: [{content: door opened}]
