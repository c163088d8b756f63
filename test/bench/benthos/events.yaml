http: {enabled: false}
logger: {level: ERROR}
metrics: {none: {}}
input:
  batched:
    policy: {count: 500}
    child:
      file:
        paths: ["${IN}/input"]
        scanner: {lines: {}}
        auto_replay_nacks: false
pipeline:
  threads: -1
  processors:
    - mapping: |
        let amount = this.order.amount.number()
        meta route = if $amount >= 700 { "large" } else if $amount < 300 { "small" } else { "unmatched" }
        root.id = this.id
        root.country = this.user.country
        root.amount = this.order.amount.string()
        root.key = this.user.country.lowercase() + "-" + this.id
    - group_by_value: {value: "${! @route }"}
    - archive: {format: lines}
output:
  file: {path: "${OUT}/${! @route }/events.json", codec: lines}
