# Laid over flows/events.yaml.
spec:
  processors:
    # Splitting in two stages lets the later steps start early, and keeps sessions small.
    Chunk:
      type: SplitText
      properties: {Line Split Count: "5000"}
      autoTerminate: [original, failure]
    Extract: {scheduling: {concurrency: 2}}
    Derive: {scheduling: {concurrency: 2}}
    Route: {scheduling: {concurrency: 2}}
    Format: {scheduling: {concurrency: 2}}
    # NiFi cannot flush a bin when the input ends. It merges what it has, so as never to wait for a bin's age.
    Merge:
      properties: {Minimum Number of Entries: "1"}
    # The merged files all have the input's name.
    Write: {properties: {Directory: "${OUT}/${'RouteOnAttribute.Route'}/${UUID()}"}}
  connections:
    files: {to: Chunk}
    chunks: {from: Chunk, relationships: [splits], to: Split}
