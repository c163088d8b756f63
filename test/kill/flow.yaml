apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: ledger}
spec:
  processors:
    Receive: {type: ListenHTTP, properties: {Listening Port: "#{Port}"}}
    Split:
      type: SplitText
      properties: {Line Split Count: "1"}
      autoTerminate: [original, failure]
    Count:
      type: UpdateAttribute
      properties:
        Store State: Store state locally
        Stateful Variables Initial Value: "0"
        tally: ${getStateValue('tally'):plus(1)}
      autoTerminate: [set state fail]
    Stamp:
      type: ReplaceText
      properties: {Replacement Strategy: Prepend, Evaluation Mode: Entire text, Replacement Value: "${tally} "}
      autoTerminate: [failure]
    Merge:
      type: MergeContent
      properties:
        Minimum Number of Entries: "20"
        Max Bin Age: 1 sec
        Delimiter Strategy: Text
        Demarcator: "\n"
      autoTerminate: [original, failure]
    Send:
      type: InvokeHTTP
      properties: {HTTP Method: POST, HTTP URL: "#{Sink}"}
      scheduling: {penalty: 1 sec}
      autoTerminate: [Original, Response, No Retry]
  connections:
    Received: {from: Receive, relationships: [success], to: Split}
    Lines: {from: Split, relationships: [splits], to: Count}
    Counted: {from: Count, relationships: [success], to: Stamp}
    Stamped: {from: Stamp, relationships: [success], to: Merge}
    Merged: {from: Merge, relationships: [merged], to: Send}
    Again: {from: Send, relationships: [Retry, Failure], to: Send}
