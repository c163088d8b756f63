http: {enabled: false}
logger: {level: ERROR}
metrics: {none: {}}
input:
  csv:
    paths: ["${IN}/input"]
    batch_count: 500
    auto_replay_nacks: false
pipeline:
  threads: -1
  processors:
    - mutation: |
        let amount = this.amount.number()
        if $amount > 200 && ["US", "DE", "FR", "JP", "BR"].contains(this.country) {
          root.id = this.id.int64()
          root.customer_id = this.customer_id.int64()
          root.quantity = this.quantity.int64()
          root.price = this.price.number()
          root.amount = $amount
          root.customer = this.customer.uppercase()
        } else {
          root = deleted()
        }
    - archive: {format: lines}
output:
  file: {path: "${OUT}/records.json", codec: lines}
