apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: backlog}
spec:
  processors:
    Consume:
      type: ConsumeKafka_2_6
      properties: {Kafka Brokers: "#{Brokers}", Group ID: backlog, Topic Name(s): backlog, Offset Reset: earliest}
    Write:
      type: PutFile
      properties: {Directory: "#{Directory}"}
      autoTerminate: [success, failure]
  connections:
    Messages: {from: Consume, relationships: [success], to: Write}
