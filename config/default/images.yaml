# Lets an overlay's images setting reach WORKER_IMAGE, the image that the operator gives to flows.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
