# The whole install, watching every namespace. docs/install.md shows an overlay that sets the images.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - ../crd
  - ../rbac
  - ../manager
  - ../webhook
configurations:
  - images.yaml
