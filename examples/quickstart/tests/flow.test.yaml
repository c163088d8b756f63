tests:
  - name: large orders go to review
    input:
      - at: Make orders
        json:
          - {id: A-1, customer: acme, total: 120}
          - {id: A-2, customer: globex, total: 4800}
    expect:
      - at: Route by size
        relationship: large
        flowFiles:
          - attributes: {id: A-2, customer: globex}
            json: {id: A-2, customer: globex, total: 4800}
      - {at: Approve, count: 1}

  - name: the threshold is a parameter
    parameters: {Review Above: 100}
    input:
      - {at: Read fields, json: {id: A-1, customer: acme, total: 120}}
    expect:
      - {at: Review, count: 1}
      - {at: Approve, count: 0}

  - name: a batch that is not JSON is reported
    input:
      - {at: Make orders, content: "id,total"}
    expect:
      - at: Report bad input
        flowFiles: [{content: "id,total"}]
