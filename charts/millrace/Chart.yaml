apiVersion: v2
name: millrace
description: Runs Apache NiFi flows on Kubernetes, one small deployment per flow, with no JVM
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [nifi, dataflow, etl, operator]
annotations:
  artifacthub.io/license: Apache-2.0
  artifacthub.io/operator: "true"
