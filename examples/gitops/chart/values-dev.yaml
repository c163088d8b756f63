parameters:
  ENVIRONMENT: dev
flows:
  relay:
    parameters:
      Receiver URL: https://receiver:8443/test-events
    storage: {size: 1Gi}
