# Laid over flows/records.yaml. One FlowFile gives further tasks nothing to do.
spec:
  services:
    CSV: {properties: {CSV Parser: jackson-csv}}
