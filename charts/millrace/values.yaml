image:
  # Where the images are. "localhost" suits images loaded straight into the nodes.
  registry: localhost
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of pull Secrets. Each must exist in the release's namespace and in every flow's.
  pullSecrets: []

# The namespaces whose flows the operator runs. Empty means all, through a ClusterRole.
# With a list, the operator gets a Role in each, and they must already exist.
watchNamespaces: []

crds:
  # "helm upgrade" upgrades the CRDs and "helm uninstall" keeps them.
  # Turn this off for every release but one in a cluster.
  install: true

rbac:
  # Let Kubernetes' view, edit and admin roles cover Millrace's kinds.
  aggregate: true

operator:
  # A whole image reference, in place of REGISTRY/millrace-operator:TAG.
  image: ""
  # One replica leads and the others stand by. Flows keep running while none does.
  replicas: 1
  resources:
    requests:
      cpu: 50m
      memory: 64Mi
    limits:
      memory: 512Mi
  # How many flows replace their workers at a time after an upgrade. 0 is all.
  concurrentUpgrades: 3
  extraArgs: []
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}
  topologySpreadConstraints: []

worker:
  # A whole image reference, in place of REGISTRY/millrace-worker:TAG. A flow's spec.image wins.
  image: ""
  # The same for REGISTRY/millrace-worker-python:TAG, which flows with a Python processor get.
  pythonImage: ""

inbound:
  # What a flow's spec.inbound may ask for besides a ClusterIP Service: any of NodePort, LoadBalancer,
  # Ingress, Gateway and NetworkPolicy. The operator gets the rights to the last three only if listed.
  allow: []

# What the Default SSL Context Service trusts in every namespace, besides the Secrets labelled there.
trust:
  # Names of Secrets in the release's namespace. Only their certificates are copied.
  secrets: []
  # Trust the public authorities too.
  systemRoots: true

# The files that #{CDPEnvironment} stands for in every namespace, under those labelled there.
# They are in the release's namespace, and are copied whole to any flow that asks for them.
hadoop:
  configMaps: []
  secrets: []

webhook:
  # Refuse an invalid object when it is applied. Without this, its status reports the same problems.
  enabled: true
  # What becomes of a change of spec while the operator is down: Ignore admits it, Fail refuses it.
  # Deletion and changes of metadata always go through.
  failurePolicy: Ignore
  certManager:
    # Have cert-manager issue the certificate. Otherwise the operator does.
    enabled: false
    # Empty makes a self-signed Issuer. Another must put its CA in the Secret's ca.crt.
    issuerRef: {}

monitoring:
  # Put on the PodMonitors and on each flow's PrometheusRule, for a Prometheus that selects by label.
  labels: {}
  podMonitor:
    # Scrape the workers and the operator. It needs the Prometheus operator's CRDs.
    enabled: false
    interval: 30s
  dashboard:
    # Install a Grafana dashboard, as a ConfigMap for Grafana's sidecar to find.
    enabled: false
    # Empty means the release's.
    namespace: ""
    labels:
      grafana_dashboard: "1"
