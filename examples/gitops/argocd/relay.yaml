# Argo CD needs health.yaml before it can tell a running flow from a broken one.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: relay-dev
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/data/flows.git
    targetRevision: main
    path: examples/gitops/overlays/dev
  destination:
    server: https://kubernetes.default.svc
    namespace: relay-dev
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # Server-side apply lets an export be larger than 256 KiB.
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: relay-prod
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/data/flows.git
    targetRevision: main
    path: examples/gitops/overlays/prod
  destination:
    server: https://kubernetes.default.svc
    namespace: relay-prod
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # Server-side apply lets an export be larger than 256 KiB.
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
