# Laid over flows/ingest.yaml.
spec:
  processors:
    # On two cores, the fewest threads are faster than the default 200.
    Receive: {properties: {Maximum Thread Pool Size: "8"}}
  connections:
    # With this much room, NiFi refuses no request.
    received: {maxCount: 1000000}
