# The Secret and the environment's ConfigMap are not needed: only the stubbed step uses them.
parameters: {Region: eu-west}
stubs:
  Call billing: {relationship: Original}
tests:
  - name: an order becomes an invoice
    input:
      - at: Receive
        json: {id: A-1, customer: {name: " acme "}, total: 120}
    expect:
      - at: Call billing
        flowFiles:
          - json: {id: A-1, customer: ACME, region: eu-west, total: "120"}
            attributes: {mime.type: application/json}
      - {at: Log rejected, count: 0}

  - name: an invoice is sent again while billing is down
    stubs:
      Call billing:
        first: [{relationship: Failure}, {relationship: Retry}]
        relationship: Original
    input:
      - {at: Receive, json: {id: A-1, customer: {name: acme}, total: 120}}
    expect:
      - {at: Call billing, count: 3}
      - {at: Call billing, relationship: Original, count: 1}

  - name: what is not JSON never gets to billing
    input:
      - {at: Receive, content: "<order/>"}
    expect:
      - {at: Call billing, count: 0}
      - {at: Log rejected, count: 1}
