# Laid over flows/ingest.yaml.
spec:
  connections:
    # With this much room, NiFi refuses no request.
    received: {maxCount: 1000000}
