apiVersion: millrace.dev/v1alpha1
kind: FlowDefinition
metadata: {name: ledger}
spec:
  services:
    Kafka:
      type: Kafka3ConnectionService
      properties:
        Bootstrap Servers: "#{Brokers}"
        Security Protocol: PLAINTEXT
        session.timeout.ms: "3000"
        heartbeat.interval.ms: "500"
    Reader: {type: JsonTreeReader}
    Writer: {type: JsonRecordSetWriter}
    Database:
      type: DBCPConnectionPool
      properties: {Database Connection URL: "#{URL}", Database User: "#{User}", Password: "#{Password}"}
  processors:
    Consume:
      type: ConsumeKafka
      properties:
        Kafka Connection Service: Kafka
        Group ID: ledger
        Topics: ledger
        Auto Offset Reset: earliest
        Processing Strategy: RECORD
        Record Reader: Reader
        Record Writer: Writer
      autoTerminate: [parse failure]
    Insert:
      type: PutDatabaseRecord
      properties: {Record Reader: Reader, Database Connection Pooling Service: Database, Statement Type: INSERT, Table Name: ledger}
      scheduling: {penalty: 1 sec}
      autoTerminate: [success, failure]
    Copy:
      type: PublishKafka
      properties: {Kafka Connection Service: Kafka, Topic Name: copy, Record Reader: Reader, Record Writer: Writer}
      scheduling: {penalty: 1 sec}
      autoTerminate: [success, failure]
  connections:
    To insert: {from: Consume, relationships: [success], to: Insert}
    To copy: {from: Consume, relationships: [success], to: Copy}
    Again: {from: Insert, relationships: [retry], to: Insert}
