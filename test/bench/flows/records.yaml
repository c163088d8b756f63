apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: records}
spec:
  services:
    CSV: {type: CSVReader}
    JSON: {type: JsonTreeReader}
    JSON lines: {type: JsonRecordSetWriter, properties: {Output Grouping: output-oneline}}
  processors:
    Read: {type: GetFile, properties: {Input Directory: "${IN}"}}
    Filter:
      type: QueryRecord
      properties:
        Record Reader: CSV
        Record Writer: JSON lines
        kept: SELECT * FROM FLOWFILE WHERE amount > 200 AND country IN ('US', 'DE', 'FR', 'JP', 'BR')
      autoTerminate: [original, failure]
    Upper-case:
      type: UpdateRecord
      properties:
        Record Reader: JSON
        Record Writer: JSON lines
        Replacement Value Strategy: record-path-value
        /customer: toUpperCase(/customer)
      autoTerminate: [failure]
    Write:
      type: PutFile
      properties: {Directory: "${OUT}"}
      autoTerminate: [success, failure]
  connections:
    files: {from: Read, relationships: [success], to: Filter}
    kept: {from: Filter, relationships: [kept], to: Upper-case}
    updated: {from: Upper-case, relationships: [success], to: Write}
