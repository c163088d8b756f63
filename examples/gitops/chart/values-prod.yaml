parameters:
  ENVIRONMENT: prod
flows:
  relay:
    parameters:
      Receiver URL: https://receiver:8443/events
    processors:
      Forward:
        scheduling: {concurrency: 4}
    replicas: 2
