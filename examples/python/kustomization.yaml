resources: [flow.yaml]
configMapGenerator:
  - name: redact
    files: [Redact.py]
    # The operator rolls the flow when the ConfigMap changes, so its name can stay.
    options: {disableNameSuffixHash: true}
