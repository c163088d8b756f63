# Flux reads Millrace's conditions as they are, so "wait" is all the health check that a flow needs.
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: flows
  namespace: flux-system
spec:
  url: https://git.example/data/flows.git
  ref: {branch: main}
  interval: 1m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: relay-dev
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flows}
  path: ./examples/gitops/overlays/dev
  targetNamespace: relay-dev
  interval: 10m
  retryInterval: 1m
  prune: true
  wait: true
  timeout: 5m
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: relay-prod
  namespace: flux-system
spec:
  sourceRef: {kind: GitRepository, name: flows}
  # A commit reaches prod only once dev's workers run it.
  dependsOn:
    - name: relay-dev
  path: ./examples/gitops/overlays/prod
  targetNamespace: relay-prod
  interval: 10m
  retryInterval: 1m
  prune: true
  wait: true
  timeout: 5m
