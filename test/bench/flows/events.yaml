apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: events}
spec:
  processors:
    Read: {type: GetFile, properties: {Input Directory: "${IN}"}}
    Split:
      type: SplitText
      properties: {Line Split Count: "1"}
      autoTerminate: [original, failure]
    Extract:
      type: EvaluateJsonPath
      properties: {Destination: flowfile-attribute, id: $.id, country: $.user.country, amount: $.order.amount}
      autoTerminate: [unmatched, failure]
    Derive:
      type: UpdateAttribute
      properties: {key: "${country:toLower()}-${id}"}
    Route:
      type: RouteOnAttribute
      properties:
        large: ${amount:ge(700)}
        small: ${amount:lt(300)}
    Format:
      type: AttributesToJSON
      properties: {Attributes List: "id,country,amount,key", Destination: flowfile-content, Include Core Attributes: "false"}
      autoTerminate: [failure]
    Merge:
      type: MergeContent
      properties:
        Correlation Attribute Name: RouteOnAttribute.Route
        Minimum Number of Entries: "1000000"
        Maximum Number of Entries: "1000000"
        Delimiter Strategy: Text
        Demarcator: "\n"
      autoTerminate: [original, failure]
    Write:
      type: PutFile
      properties: {Directory: "${OUT}/${'RouteOnAttribute.Route'}"}
      autoTerminate: [success, failure]
  connections:
    files: {from: Read, relationships: [success], to: Split}
    lines: {from: Split, relationships: [splits], to: Extract}
    extracted: {from: Extract, relationships: [matched], to: Derive}
    derived: {from: Derive, relationships: [success], to: Route}
    routed: {from: Route, relationships: [large, small, unmatched], to: Format}
    formatted: {from: Format, relationships: [success], to: Merge}
    merged: {from: Merge, relationships: [merged], to: Write}
