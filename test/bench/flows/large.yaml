apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: large}
spec:
  processors:
    Read: {type: GetFile, properties: {Input Directory: "${IN}"}}
    Rename: {type: UpdateAttribute, properties: {filename: copy}}
    Write:
      type: PutFile
      properties: {Directory: "${OUT}"}
      autoTerminate: [success, failure]
  connections:
    read: {from: Read, relationships: [success], to: Rename}
    renamed: {from: Rename, relationships: [success], to: Write}
