---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: flowdefinitions.millrace.dev
spec:
  group: millrace.dev
  names:
    categories:
    - millrace
    kind: FlowDefinition
    listKind: FlowDefinitionList
    plural: flowdefinitions
    shortNames:
    - flow
    - flows
    singular: flowdefinition
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.readyReplicas
      name: Workers
      type: integer
    - jsonPath: .status.activity.queuedFlowFiles
      name: Queued
      type: integer
    - jsonPath: .status.revision
      name: Revision
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    - jsonPath: .status.activity.problem
      name: Problem
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: FlowDefinition is a flow, from a NiFi file or written in YAML,
          and the workers that run it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: FlowDefinitionSpec says what a flow does and what it runs
              on.
            properties:
              autoscaling:
                description: Autoscaling sets the number of workers by their load,
                  in place of replicas.
                properties:
                  maxReplicas:
                    description: MaxReplicas is the most workers.
                    format: int32
                    minimum: 1
                    type: integer
                  minReplicas:
                    description: MinReplicas is the fewest workers. The default is
                      1.
                    format: int32
                    minimum: 1
                    type: integer
                  scaleDownDelaySeconds:
                    description: ScaleDownDelaySeconds is how long the load has to
                      stay low before workers go. The default is 300.
                    format: int32
                    maximum: 86400
                    minimum: 0
                    type: integer
                  targetCPU:
                    anyOf:
                    - type: integer
                    - type: string
                    description: |-
                      TargetCPU is the use to aim for in each worker, such as 500m. The default is three
                      quarters of its CPU limit or, with none, of the larger of its request and one core.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                required:
                - maxReplicas
                type: object
                x-kubernetes-validations:
                - message: minReplicas cannot be above maxReplicas
                  rule: '!has(self.minReplicas) || self.minReplicas <= self.maxReplicas'
              connections:
                additionalProperties:
                  description: Connection overrides a connection of the NiFi file,
                    or adds one.
                  properties:
                    disabled:
                      description: Disabled removes a connection of the NiFi file.
                      type: boolean
                    expiration:
                      description: Expiration drops FlowFiles older than this, such
                        as "1 hour". "0 sec" is never.
                      type: string
                    from:
                      description: From is the name, Group/Name path or id of the
                        sender.
                      type: string
                    loadBalance:
                      description: LoadBalance says which worker each FlowFile goes
                        to.
                      enum:
                      - None
                      - RoundRobin
                      - PartitionByAttribute
                      - SingleNode
                      type: string
                    maxCount:
                      description: MaxCount is the number of queued FlowFiles at which
                        the sender pauses. 0 is no limit.
                      format: int64
                      minimum: 0
                      type: integer
                    maxSize:
                      description: MaxSize is the queued content at which the sender
                        pauses, such as "1 GB". "0 B" is no limit.
                      type: string
                    partitionAttribute:
                      description: PartitionAttribute is the attribute that PartitionByAttribute
                        goes by.
                      type: string
                    prioritizers:
                      description: Prioritizers order the queue. They are NiFi's,
                        by short or full class name.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    relationships:
                      description: Relationships are those of the sender that the
                        connection carries.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    to:
                      description: To is the name, Group/Name path or id of the receiver.
                      type: string
                  type: object
                description: |-
                  Connections overrides and adds connections, as processors does. The key of
                  an added connection identifies its queue.
                type: object
              drainTimeoutSeconds:
                description: |-
                  DrainTimeoutSeconds is how long a worker may take to drain or hand off its
                  queues. What is left then stays on its volume. The default is 120.
                format: int32
                minimum: 0
                type: integer
              image:
                description: Image replaces the worker image that the operator was
                  installed with.
                type: string
              inbound:
                description: Inbound says how clients reach the flow's listeners.
                  The default is a ClusterIP Service.
                properties:
                  allowedRanges:
                    description: AllowedRanges are the addresses that may connect,
                      such as 203.0.113.0/24. The default is all.
                    items:
                      type: string
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  gateway:
                    description: Gateway attaches one of the ports to a Gateway.
                    properties:
                      hostnames:
                        description: Hostnames are the names that clients ask for.
                        items:
                          type: string
                        type: array
                        x-kubernetes-list-type: atomic
                      name:
                        description: Name is the Gateway's name.
                        minLength: 1
                        type: string
                      namespace:
                        description: Namespace is the Gateway's, if it is not the
                          flow's.
                        type: string
                      port:
                        description: Port is needed if the flow listens on several.
                        format: int32
                        type: integer
                      routeKind:
                        description: RouteKind defaults to HTTPRoute or, with inbound.tls,
                          to TLSRoute, which passes TLS through.
                        enum:
                        - HTTPRoute
                        - TLSRoute
                        - TCPRoute
                        type: string
                      sectionName:
                        description: SectionName picks one of the Gateway's listeners.
                        type: string
                    required:
                    - name
                    type: object
                  ingress:
                    description: Ingress leads HTTP requests for a host to one of
                      the ports.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are added to the operator's own.
                        type: object
                      className:
                        description: ClassName replaces the cluster's default IngressClass.
                        type: string
                      host:
                        description: Host is the name that clients ask for.
                        minLength: 1
                        type: string
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are added to the operator's own.
                        type: object
                      path:
                        description: Path is the prefix of the requests that go to
                          the flow. The default is /.
                        type: string
                      port:
                        description: Port is needed if the flow listens on several.
                        format: int32
                        type: integer
                      tlsSecretName:
                        description: TLSSecretName names the Secret with which the
                          ingress controller ends TLS.
                        type: string
                    required:
                    - host
                    type: object
                  service:
                    description: Service shapes the Service that has the flow's name.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are added to the operator's own.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are added to the operator's own.
                        type: object
                      loadBalancerClass:
                        description: LoadBalancerClass picks the implementation of
                          a LoadBalancer.
                        type: string
                      type:
                        description: Type is ClusterIP, the default, NodePort or LoadBalancer.
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        type: string
                    type: object
                  tls:
                    description: TLS provides the service named "Inbound SSL Context
                      Service" to the flow's listeners.
                    properties:
                      clientCA:
                        description: 'ClientCA makes it mutual TLS: clients need a
                          certificate from one of the authorities in this entry.'
                        properties:
                          asFile:
                            description: AsFile mounts the entry as a file, and gives
                              its path in place of its content.
                            type: boolean
                          key:
                            description: Key is the entry of the object's data.
                            minLength: 1
                            type: string
                          kind:
                            description: Kind is Secret or ConfigMap. A value from
                              a Secret is never shown.
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                          name:
                            description: Name is the object's name.
                            minLength: 1
                            type: string
                        required:
                        - key
                        - kind
                        - name
                        type: object
                      secretName:
                        description: SecretName names a Secret with the keys tls.crt
                          and tls.key.
                        minLength: 1
                        type: string
                    required:
                    - secretName
                    type: object
                type: object
              kpis:
                additionalProperties:
                  description: KPI is a bound on a metric of one group, processor
                    or connection, or else of the whole flow.
                  properties:
                    above:
                      anyOf:
                      - type: integer
                      - type: string
                      description: |-
                        Above is the value that the metric must not exceed: a number, or a size, time or
                        share such as "1 GB", "5 min" or "80%".
                      x-kubernetes-int-or-string: true
                    below:
                      anyOf:
                      - type: integer
                      - type: string
                      description: Below is the value that the metric must not fall
                        under.
                      x-kubernetes-int-or-string: true
                    connection:
                      description: Connection names a connection, by name, path or
                        id.
                      type: string
                    for:
                      description: For is how long the metric has to stay out of bounds,
                        as in "2 min". The default is no time.
                      type: string
                    group:
                      description: Group names a process group, by name, path or id.
                      type: string
                    metric:
                      description: Metric is what is measured. Those in and out, errors
                        and processingTime are totals over the window.
                      enum:
                      - queuedFlowFiles
                      - queuedBytes
                      - oldestAge
                      - queueFill
                      - flowFilesIn
                      - flowFilesOut
                      - bytesIn
                      - bytesOut
                      - errors
                      - processingTime
                      - diskUsed
                      type: string
                    processor:
                      description: Processor names a processor, by name, path or id.
                      type: string
                    severity:
                      description: Severity is the label of the Prometheus alert.
                        The default is warning.
                      enum:
                      - info
                      - warning
                      - critical
                      type: string
                    window:
                      description: Window is the time over which a total is taken.
                        The default is 5 min.
                      type: string
                  required:
                  - metric
                  type: object
                  x-kubernetes-validations:
                  - message: set above, below or both
                    rule: has(self.above) || has(self.below)
                  - message: set at most one of group, processor and connection
                    rule: '[has(self.group), has(self.processor), has(self.connection)].filter(set,
                      set).size() <= 1'
                description: |-
                  KPIs are bounds on the flow's metrics, by name. One that is breached shows in the
                  KPIsMet condition and in events, and as an alert where there is a Prometheus operator.
                maxProperties: 200
                type: object
              optionalParameters:
                description: |-
                  OptionalParameters may be left without a value, as in NiFi. A property that
                  holds only such parameters is then unset.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              parameterRefs:
                additionalProperties:
                  description: ValueRef takes a value from a key of a Secret or ConfigMap.
                  properties:
                    asFile:
                      description: AsFile mounts the entry as a file, and gives its
                        path in place of its content.
                      type: boolean
                    key:
                      description: Key is the entry of the object's data.
                      minLength: 1
                      type: string
                    kind:
                      description: Kind is Secret or ConfigMap. A value from a Secret
                        is never shown.
                      enum:
                      - Secret
                      - ConfigMap
                      type: string
                    name:
                      description: Name is the object's name.
                      minLength: 1
                      type: string
                  required:
                  - key
                  - kind
                  - name
                  type: object
                description: ParameterRefs takes single parameters from Secrets and
                  ConfigMaps, and wins over parameters.
                type: object
              parameters:
                additionalProperties:
                  type: string
                description: 'Parameters gives the values of #{parameters}, and wins
                  over parametersFrom.'
                type: object
              parametersFrom:
                description: |-
                  ParametersFrom takes parameters from whole ConfigMaps and Secrets. Keys match
                  ignoring case and punctuation, so BATCH_SIZE sets "Batch Size". Later entries
                  win over earlier ones, and all win over the NiFi file.
                items:
                  description: ParameterSource is a ConfigMap or a Secret whose entries
                    are parameters.
                  properties:
                    configMapRef:
                      description: ConfigMapRef names a ConfigMap.
                      properties:
                        name:
                          description: Name is the object's name.
                          minLength: 1
                          type: string
                        optional:
                          description: Optional lets the flow run while the object
                            does not exist.
                          type: boolean
                      required:
                      - name
                      type: object
                    secretRef:
                      description: SecretRef names a Secret, whose values are never
                        shown.
                      properties:
                        name:
                          description: Name is the object's name.
                          minLength: 1
                          type: string
                        optional:
                          description: Optional lets the flow run while the object
                            does not exist.
                          type: boolean
                      required:
                      - name
                      type: object
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of configMapRef and secretRef
                    rule: has(self.configMapRef) != has(self.secretRef)
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              podTemplate:
                description: 'PodTemplate adds to the workers'' pods: scheduling,
                  metadata, variables, sidecars and so on.'
                properties:
                  metadata:
                    description: Metadata is added to each pod's.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are added to the operator's own.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are added to the operator's own.
                        type: object
                    type: object
                  serviceAccountAnnotations:
                    additionalProperties:
                      type: string
                    description: ServiceAccountAnnotations go on the flow's own ServiceAccount,
                      as workload identity needs.
                    type: object
                  spec:
                    description: |-
                      Spec is part of a pod's spec, merged into the workers' as `kubectl patch` would.
                      The worker's container is named worker.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                type: object
              processors:
                additionalProperties:
                  description: |-
                    Processor overrides a processor of the NiFi file, or adds one. Its settings
                    layer as the file, then the ProcessorConfig, then the fields here.
                  properties:
                    annotation:
                      description: Annotation is NiFi's annotationData, which holds
                        UpdateAttribute's advanced rules.
                      type: string
                    autoTerminate:
                      description: AutoTerminate adds relationships whose FlowFiles
                        are dropped.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    configRef:
                      description: ConfigRef names a ProcessorConfig.
                      type: string
                    custom:
                      description: |-
                        Custom says that the type is one of a custom worker's own, so that the
                        operator leaves it for the worker to check.
                      type: boolean
                    disabled:
                      description: Disabled keeps the processor from running. Its
                        input waits in the queue.
                      type: boolean
                    parameterContext:
                      description: ParameterContext makes a parameter named Context/Name
                        win over the one named Name.
                      type: string
                    properties:
                      additionalProperties:
                        type: string
                      description: |-
                        Properties holds values, which may refer to #{parameters}. "" is a value;
                        to remove one, use unset.
                      type: object
                    propertyRefs:
                      additionalProperties:
                        description: ValueRef takes a value from a key of a Secret
                          or ConfigMap.
                        properties:
                          asFile:
                            description: AsFile mounts the entry as a file, and gives
                              its path in place of its content.
                            type: boolean
                          key:
                            description: Key is the entry of the object's data.
                            minLength: 1
                            type: string
                          kind:
                            description: Kind is Secret or ConfigMap. A value from
                              a Secret is never shown.
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                          name:
                            description: Name is the object's name.
                            minLength: 1
                            type: string
                        required:
                        - key
                        - kind
                        - name
                        type: object
                      description: PropertyRefs takes values from Secrets and ConfigMaps,
                        and wins over properties.
                      type: object
                    python:
                      description: Python supplies the code of the class that type
                        names.
                      properties:
                        configMapKeyRef:
                          description: ConfigMapKeyRef is the entry of a ConfigMap
                            that holds one file.
                          properties:
                            key:
                              description: Key is the entry's key.
                              minLength: 1
                              type: string
                            name:
                              description: Name is the ConfigMap's name.
                              minLength: 1
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        configMapRef:
                          description: ConfigMapRef is a ConfigMap whose entries are
                            the files of a package.
                          properties:
                            name:
                              description: Name is the object's name.
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        inline:
                          description: Inline is the source of one file.
                          type: string
                        installDependencies:
                          description: |-
                            InstallDependencies has pip install what ProcessorDetails.dependencies and
                            requirements.txt list, once, onto each worker's volume.
                          type: boolean
                        path:
                          description: Path is a file or a folder in the worker's
                            image.
                          type: string
                        timeout:
                          description: Timeout is how long one call may take before
                            its process is replaced. The default is "5 mins".
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set exactly one of inline, configMapKeyRef, configMapRef
                          and path
                        rule: '(has(self.inline) ? 1 : 0) + (has(self.configMapKeyRef)
                          ? 1 : 0) + (has(self.configMapRef) ? 1 : 0) + (has(self.path)
                          ? 1 : 0) == 1'
                    retry:
                      description: Retry tries a FlowFile again before it goes to
                        some relationships.
                      properties:
                        backoff:
                          description: 'Backoff says what waits: the FlowFile (Penalize)
                            or the whole processor (Yield).'
                          enum:
                          - Penalize
                          - Yield
                          type: string
                        count:
                          description: Count is the number of retries, after which
                            the FlowFile goes to the relationship.
                          format: int32
                          minimum: 0
                          type: integer
                        maxBackoff:
                          description: MaxBackoff is the longest wait, such as "10
                            mins".
                          type: string
                        relationships:
                          description: Relationships are those that cause a retry.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    scheduling:
                      description: Scheduling says when the processor runs.
                      properties:
                        concurrency:
                          description: Concurrency is the number of tasks at a time
                            on each worker.
                          format: int32
                          minimum: 1
                          type: integer
                        cron:
                          description: 'Cron is a Quartz expression, which starts
                            with seconds: "0 0 6 * * ?".'
                          type: string
                        penalty:
                          description: Penalty is how long a penalized FlowFile waits.
                          type: string
                        period:
                          description: Period is the rest between runs.
                          type: string
                        primaryOnly:
                          description: |-
                            PrimaryOnly runs the processor on one worker. Setting it to false says
                            that a source is meant to run on every worker.
                          type: boolean
                        yield:
                          description: Yield is how long the processor rests when
                            it cannot make progress.
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: set period or cron, not both
                        rule: '!(has(self.period) && has(self.cron))'
                    type:
                      description: |-
                        Type is NiFi's short or full class name, such as InvokeHTTP. Changing the
                        type of a processor in the NiFi file drops the properties that it has there.
                        In a flow it may also be Funnel, InputPort or OutputPort.
                      type: string
                    unset:
                      description: Unset returns properties that the NiFi file or
                        a ProcessorConfig sets to their defaults.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    variables:
                      additionalProperties:
                        type: string
                      description: Variables adds NiFi 1.x variables, which expressions
                        read as ${name}.
                      type: object
                  type: object
                description: |-
                  Processors overrides each processor of the source that a key names, by
                  name, Group/Name path or id. Any other key adds a processor.
                maxProperties: 10000
                type: object
              provenance:
                description: Provenance is recorded unless this disables it.
                properties:
                  disabled:
                    description: Disabled records nothing, and deletes what was recorded.
                    type: boolean
                  maxAge:
                    description: MaxAge is how long an event is kept. The default
                      is 7 days.
                    type: string
                  maxSize:
                    anyOf:
                    - type: integer
                    - type: string
                    description: MaxSize is the room that it may take on the data
                      volume. The default is 128Mi, or a twentieth of a smaller volume.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                type: object
              replicas:
                default: 1
                description: Replicas is the number of workers, unless autoscaling
                  is set.
                format: int32
                minimum: 0
                type: integer
              resources:
                description: Resources are the requests and limits of each worker.
                properties:
                  claims:
                    description: |-
                      Claims lists the names of resources, defined in spec.resourceClaims,
                      that are used by this container.

                      This field depends on the
                      DynamicResourceAllocation feature gate.

                      This field is immutable. It can only be set for containers.
                    items:
                      description: ResourceClaim references one entry in PodSpec.ResourceClaims.
                      properties:
                        name:
                          description: |-
                            Name must match the name of one entry in pod.spec.resourceClaims of
                            the Pod where this field is used. It makes that resource available
                            inside a container.
                          type: string
                        request:
                          description: |-
                            Request is the name chosen for a request in the referenced claim.
                            If empty, everything from the claim is made available, otherwise
                            only the result of this request.
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  limits:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Limits describes the maximum amount of compute resources allowed.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                  requests:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: |-
                      Requests describes the minimum amount of compute resources required.
                      If Requests is omitted for a container, it defaults to Limits if that is explicitly specified,
                      otherwise to an implementation-defined value. Requests cannot exceed Limits.
                      More info: https://kubernetes.io/docs/concepts/configuration/manage-resources-containers/
                    type: object
                type: object
              services:
                additionalProperties:
                  description: |-
                    Service overrides a controller service of the NiFi file, or adds one that is
                    private to the flow.
                  properties:
                    custom:
                      description: |-
                        Custom says that the type is one of a custom worker's own, so that the
                        operator leaves it for the worker to check.
                      type: boolean
                    parameterContext:
                      description: ParameterContext makes a parameter named Context/Name
                        win over the one named Name.
                      type: string
                    properties:
                      additionalProperties:
                        type: string
                      description: |-
                        Properties holds values, which may refer to #{parameters}. "" is a value;
                        to remove one, use unset.
                      type: object
                    propertyRefs:
                      additionalProperties:
                        description: ValueRef takes a value from a key of a Secret
                          or ConfigMap.
                        properties:
                          asFile:
                            description: AsFile mounts the entry as a file, and gives
                              its path in place of its content.
                            type: boolean
                          key:
                            description: Key is the entry of the object's data.
                            minLength: 1
                            type: string
                          kind:
                            description: Kind is Secret or ConfigMap. A value from
                              a Secret is never shown.
                            enum:
                            - Secret
                            - ConfigMap
                            type: string
                          name:
                            description: Name is the object's name.
                            minLength: 1
                            type: string
                        required:
                        - key
                        - kind
                        - name
                        type: object
                      description: PropertyRefs takes values from Secrets and ConfigMaps,
                        and wins over properties.
                      type: object
                    type:
                      description: Type is NiFi's short or full class name, such as
                        CSVReader.
                      type: string
                    unset:
                      description: Unset returns properties that the NiFi file or
                        a ProcessorConfig sets to their defaults.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    variables:
                      additionalProperties:
                        type: string
                      description: Variables adds NiFi 1.x variables, which expressions
                        read as ${name}.
                      type: object
                  type: object
                description: Services overrides and adds controller services, as processors
                  does.
                type: object
              size:
                description: Size presets the CPU and the memory of each worker, whichever
                  resources does not mention.
                enum:
                - ExtraSmall
                - Small
                - Medium
                - Large
                type: string
              source:
                description: Source is a NiFi file, unchanged.
                properties:
                  configMapKeyRef:
                    description: ConfigMapKeyRef is the entry of a ConfigMap's data
                      or binaryData that holds the file.
                    properties:
                      key:
                        description: Key is the entry's key.
                        minLength: 1
                        type: string
                      name:
                        description: Name is the ConfigMap's name.
                        minLength: 1
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  processGroup:
                    description: ProcessGroup runs just one group of the file, given
                      by name, path or id.
                    type: string
                required:
                - configMapKeyRef
                type: object
              storage:
                description: Storage is each worker's volume for queues, content and
                  state.
                properties:
                  size:
                    anyOf:
                    - type: integer
                    - type: string
                    description: Size is the capacity to request. It can grow if the
                      storage class allows, and cannot shrink.
                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                    x-kubernetes-int-or-string: true
                  storageClassName:
                    description: StorageClassName replaces the cluster's default class
                      for volumes that are yet to be made.
                    type: string
                type: object
              suspend:
                description: Suspend drains and stops the workers, and keeps their
                  volumes.
                type: boolean
              timeZone:
                description: TimeZone is the IANA zone of schedules and dates, such
                  as Europe/Berlin. The default is UTC.
                type: string
              updateStrategy:
                description: |-
                  UpdateStrategy says what becomes of a worker's queued FlowFiles when a new
                  revision replaces it. Roll, the default, keeps them for the new revision, and
                  drains first only for a connection that is being removed. Drain lets the old
                  revision finish them first. Drop discards them.
                enum:
                - Roll
                - Drain
                - Drop
                type: string
              volumes:
                description: Volumes are mounted in each worker, for the files that
                  processors read and write.
                items:
                  description: Volume is a directory of each worker. Only a claim
                    or a persistentVolumeClaim outlasts the pod.
                  properties:
                    claim:
                      description: Claim gives each worker a persistent volume of
                        its own.
                      properties:
                        size:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Size is the capacity to request. It can grow
                            if the storage class allows, and cannot shrink.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        storageClassName:
                          description: StorageClassName replaces the cluster's default
                            class for volumes that are yet to be made.
                          type: string
                      type: object
                    configMap:
                      description: ConfigMap mounts a ConfigMap's entries as files.
                      properties:
                        defaultMode:
                          description: |-
                            defaultMode is optional: mode bits used to set permissions on created files by default.
                            Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                            YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                            Defaults to 0644.
                            Directories within the path are not affected by this setting.
                            This might be in conflict with other options that affect the file
                            mode, like fsGroup, and the result can be other mode bits set.
                          format: int32
                          type: integer
                        defaultUser:
                          description: |-
                            defaultUser is Optional: The owner UID of the created files by default.
                            The defaultUser field is only used as a fallback when the item-level user field is unset.
                            (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                          format: int64
                          type: integer
                        items:
                          description: |-
                            items if unspecified, each key-value pair in the Data field of the referenced
                            ConfigMap will be projected into the volume as a file whose name is the
                            key and content is the value. If specified, the listed keys will be
                            projected into the specified paths, and unlisted keys will not be
                            present. If a key is specified which is not present in the ConfigMap,
                            the volume setup will error unless it is marked optional. Paths must be
                            relative and may not contain the '..' path or start with '..'.
                          items:
                            description: Maps a string key to a path within a volume.
                            properties:
                              key:
                                description: key is the key to project.
                                type: string
                              mode:
                                description: |-
                                  mode is Optional: mode bits used to set permissions on this file.
                                  Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                  YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                  If not specified, the volume defaultMode will be used.
                                  This might be in conflict with other options that affect the file
                                  mode, like fsGroup, and the result can be other mode bits set.
                                format: int32
                                type: integer
                              path:
                                description: |-
                                  path is the relative path of the file to map the key to.
                                  May not be an absolute path.
                                  May not contain the path element '..'.
                                  May not start with the string '..'.
                                type: string
                              user:
                                description: |-
                                  user is Optional: The owner UID of the created file.
                                  If specified, the item-level user field takes precedence over defaultUser.
                                  (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                format: int64
                                type: integer
                            required:
                            - key
                            - path
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        name:
                          default: ""
                          description: |-
                            Name of the referent.
                            This field is effectively required, but due to backwards compatibility is
                            allowed to be empty. Instances of this type with an empty value here are
                            almost certainly wrong.
                            More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                          type: string
                        optional:
                          description: optional specify whether the ConfigMap or its
                            keys must be defined
                          type: boolean
                      type: object
                      x-kubernetes-map-type: atomic
                    emptyDir:
                      description: EmptyDir is scratch space, which vanishes with
                        the pod.
                      properties:
                        medium:
                          description: |-
                            medium represents what type of storage medium should back this directory.
                            The default is "" which means to use the node's default medium.
                            Must be an empty string (default) or Memory.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir
                          type: string
                        mode:
                          description: |-
                            mode specifies the permission bits for the emptyDir directory, in numeric
                            notation (e.g., 0755, 01777). Must be a value between 0000 and 01777.
                            If not specified, defaults to 0777.
                            This might be in conflict with other options that affect the file
                            mode, like fsGroup. If fsGroup is specified, the fsGroup permissions
                            will override the mode specified here.
                            This field has no effect on Windows.
                            This field is alpha and requires EmptyDirVolumeMode featuregate to be enabled.
                          format: int32
                          type: integer
                        sizeLimit:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            sizeLimit is the total amount of local storage required for this EmptyDir volume.
                            The size limit is also applicable for memory medium.
                            The maximum usage on memory medium EmptyDir would be the minimum value between
                            the SizeLimit specified here and the sum of memory limits of all containers in a pod.
                            The default is nil which means that the limit is undefined.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#emptydir
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                      type: object
                    mountPath:
                      description: MountPath is the absolute path at which the volume
                        appears.
                      maxLength: 256
                      pattern: ^/[^:]+$
                      type: string
                    name:
                      description: Name identifies the volume within the flow.
                      maxLength: 40
                      pattern: ^([a-z0-9][-a-z0-9]*)?[a-z0-9]$
                      type: string
                    persistentVolumeClaim:
                      description: PersistentVolumeClaim mounts an existing claim,
                        which the workers share.
                      properties:
                        claimName:
                          description: |-
                            claimName is the name of a PersistentVolumeClaim in the same namespace as the pod using this volume.
                            More info: https://kubernetes.io/docs/concepts/storage/persistent-volumes#persistentvolumeclaims
                          type: string
                        readOnly:
                          description: |-
                            readOnly Will force the ReadOnly setting in VolumeMounts.
                            Default false.
                          type: boolean
                      required:
                      - claimName
                      type: object
                    readOnly:
                      description: ReadOnly mounts the volume without write access.
                      type: boolean
                    secret:
                      description: Secret mounts a Secret's entries as files.
                      properties:
                        defaultMode:
                          description: |-
                            defaultMode is Optional: mode bits used to set permissions on created files by default.
                            Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                            YAML accepts both octal and decimal values, JSON requires decimal values
                            for mode bits. Defaults to 0644.
                            Directories within the path are not affected by this setting.
                            This might be in conflict with other options that affect the file
                            mode, like fsGroup, and the result can be other mode bits set.
                          format: int32
                          type: integer
                        defaultUser:
                          description: |-
                            defaultUser is Optional: The owner UID of the created files by default.
                            The defaultUser field is only used as a fallback when the item-level user field is unset.
                            (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                          format: int64
                          type: integer
                        items:
                          description: |-
                            items If unspecified, each key-value pair in the Data field of the referenced
                            Secret will be projected into the volume as a file whose name is the
                            key and content is the value. If specified, the listed keys will be
                            projected into the specified paths, and unlisted keys will not be
                            present. If a key is specified which is not present in the Secret,
                            the volume setup will error unless it is marked optional. Paths must be
                            relative and may not contain the '..' path or start with '..'.
                          items:
                            description: Maps a string key to a path within a volume.
                            properties:
                              key:
                                description: key is the key to project.
                                type: string
                              mode:
                                description: |-
                                  mode is Optional: mode bits used to set permissions on this file.
                                  Must be an octal value between 0000 and 0777 or a decimal value between 0 and 511.
                                  YAML accepts both octal and decimal values, JSON requires decimal values for mode bits.
                                  If not specified, the volume defaultMode will be used.
                                  This might be in conflict with other options that affect the file
                                  mode, like fsGroup, and the result can be other mode bits set.
                                format: int32
                                type: integer
                              path:
                                description: |-
                                  path is the relative path of the file to map the key to.
                                  May not be an absolute path.
                                  May not contain the path element '..'.
                                  May not start with the string '..'.
                                type: string
                              user:
                                description: |-
                                  user is Optional: The owner UID of the created file.
                                  If specified, the item-level user field takes precedence over defaultUser.
                                  (Alpha) This field requires the AtomicWriteVolumeUserFields feature gate to be enabled.
                                format: int64
                                type: integer
                            required:
                            - key
                            - path
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        optional:
                          description: optional field specify whether the Secret or
                            its keys must be defined
                          type: boolean
                        secretName:
                          description: |-
                            secretName is the name of the secret in the pod's namespace to use.
                            More info: https://kubernetes.io/docs/concepts/storage/volumes#secret
                          type: string
                      type: object
                  required:
                  - mountPath
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set exactly one of claim, persistentVolumeClaim, configMap,
                      secret and emptyDir
                    rule: '[has(self.claim), has(self.persistentVolumeClaim), has(self.configMap),
                      has(self.secret), has(self.emptyDir)].exists_one(set, set)'
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: each volume needs its own mountPath
                  rule: self.all(a, self.exists_one(b, a.mountPath == b.mountPath))
            type: object
            x-kubernetes-validations:
            - message: a flow needs a source or processors
              rule: has(self.source) || has(self.processors) && size(self.processors)
                > 0
          status:
            default:
              observedGeneration: -1
            description: FlowDefinitionStatus reports on a flow and its workers.
            properties:
              activity:
                description: Activity is what the running workers report.
                properties:
                  breachedKPIs:
                    description: BreachedKPIs names those that are out of bounds.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  problem:
                    description: Problem is the newest thing that is wrong with the
                      running flow.
                    type: string
                  queuedFlowFiles:
                    description: QueuedFlowFiles is roughly how many FlowFiles are
                      waiting, leaving out short queues that move at once.
                    format: int64
                    type: integer
                type: object
              autoscaling:
                description: Autoscaling is present while the spec asks for it.
                properties:
                  lastScaleTime:
                    description: LastScaleTime is when it did.
                    format: date-time
                    type: string
                  reason:
                    description: Reason says why it last changed that.
                    type: string
                  replicas:
                    description: Replicas is the number of workers that it wants.
                    format: int32
                    type: integer
                required:
                - replicas
                type: object
              conditions:
                description: Conditions are Ready, Reconciling and Stalled.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              controllerServices:
                description: ControllerServices names the ControllerServices that
                  the flow uses.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              lastGoodRevision:
                description: LastGoodRevision is the latest revision that the workers
                  started successfully.
                type: string
              observedGeneration:
                default: -1
                description: |-
                  ObservedGeneration is the generation of the spec that this status
                  describes, or -1 before the operator has seen the object.
                format: int64
                type: integer
              problems:
                description: |-
                  Problems lists the first things that are wrong, errors before warnings.
                  `millrace validate` prints them all.
                items:
                  description: Problem is something wrong, with its place and its
                    fix.
                  properties:
                    code:
                      description: Code is malformed, unsupported-type, unsupported-setting,
                        invalid or missing-value.
                      type: string
                    component:
                      description: Component is the name or Group/Name path of the
                        component concerned.
                      type: string
                    message:
                      description: Message says what is wrong and what to do.
                      type: string
                    property:
                      description: Property is the property concerned.
                      type: string
                    severity:
                      description: Severity is error, which keeps the spec from taking
                        effect, or warning.
                      type: string
                    type:
                      description: Type is the component's type.
                      type: string
                  required:
                  - code
                  - message
                  - severity
                  type: object
                maxItems: 50
                type: array
                x-kubernetes-list-type: atomic
              readyReplicas:
                description: ReadyReplicas is the number of workers that are running
                  the flow.
                format: int32
                type: integer
              replicas:
                description: Replicas is the number of workers that exist.
                format: int32
                type: integer
              revision:
                description: Revision identifies the compiled flow that the workers
                  are meant to run.
                type: string
              selector:
                description: Selector is the label selector of the workers' pods.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'the name also names a Service and a StatefulSet: use at most 52
            lower-case letters, digits and hyphens, starting with a letter'
          rule: size(self.metadata.name) <= 52 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
