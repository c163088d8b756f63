apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - flow.yaml
configMapGenerator:
  - name: relay-flow
    files: [relay.json]
    # The operator rolls a flow when what it refers to changes, so the name can stay as it is.
    options: {disableNameSuffixHash: true}
