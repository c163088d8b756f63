apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: ingest}
spec:
  processors:
    Receive: {type: ListenHTTP, properties: {Listening Port: "${PORT}", Base Path: events}}
    Merge:
      type: MergeContent
      properties: {Minimum Number of Entries: "1000", Maximum Number of Entries: "1000", Max Bin Age: 1 sec}
      autoTerminate: [original, failure]
    Write:
      type: PutFile
      properties: {Directory: "${OUT}"}
      autoTerminate: [success, failure]
  connections:
    received: {from: Receive, relationships: [success], to: Merge}
    merged: {from: Merge, relationships: [merged], to: Write}
