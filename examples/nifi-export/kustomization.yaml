apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - flow.yaml
configMapGenerator:
  - name: orders-flow
    files: [orders.json]
  - name: environment
    literals:
      - REGION=eu-west
      - BILLING_URL=https://billing:8443/invoices
generatorOptions:
  # The operator rolls a flow when what it refers to changes, so the names can stay as they are.
  disableNameSuffixHash: true
