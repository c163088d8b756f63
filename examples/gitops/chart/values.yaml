# The flows, by name. Each is a FlowDefinition's spec, in which "file" names an export under flows/.
flows:
  relay:
    file: relay.json
    parameterRefs:
      API Key: {kind: Secret, name: receiver, key: api-key}

# Parameters for all the flows. A flow's own win.
parameters: {}

# Authorities for the Default SSL Context Service to trust, as PEM by name. They are no secret.
trust: {}
