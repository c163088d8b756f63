apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: deep}
spec:
  processors:
    Read: {type: GetFile, properties: {Input Directory: "${IN}"}}
    Split:
      type: SplitText
      properties: {Line Split Count: "1"}
      autoTerminate: [original, failure]
    Stalled: {type: PutFile, disabled: true}
    # Its first reply shows that a restarted worker is ready.
    Receive:
      type: ListenHTTP
      properties: {Listening Port: "${PORT}", Base Path: events}
      autoTerminate: [success]
  connections:
    files: {from: Read, relationships: [success], to: Split}
    lines: {from: Split, relationships: [splits], to: Stalled}
