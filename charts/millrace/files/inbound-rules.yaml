# What each entry of inbound.allow adds to the operator's rules.
Ingress:
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, list, watch, create, patch, delete]
NetworkPolicy:
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, list, watch, create, patch, delete]
Gateway:
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, tlsroutes, tcproutes]
    verbs: [get, create, patch, delete]
