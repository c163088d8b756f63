---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: processorconfigs.millrace.dev
spec:
  group: millrace.dev
  names:
    categories:
    - millrace
    kind: ProcessorConfig
    listKind: ProcessorConfigList
    plural: processorconfigs
    shortNames:
    - pconfig
    singular: processorconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.usedBy
      name: Used by
      priority: 1
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: ProcessorConfig is a reusable setting of a processor, which flows
          take up with configRef.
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
            description: |-
              ProcessorConfigSpec holds a processor's type and some or all of its settings.
              Parameters and services are those of the flow that uses it.
            properties:
              annotation:
                description: Annotation is NiFi's annotationData, which holds UpdateAttribute's
                  advanced rules.
                type: string
              autoTerminate:
                description: AutoTerminate adds relationships whose FlowFiles are
                  dropped.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              custom:
                description: |-
                  Custom says that the type is one of a custom worker's own, so that the
                  operator leaves it for the worker to check.
                type: boolean
              properties:
                additionalProperties:
                  type: string
                description: |-
                  Properties holds values, which may refer to #{parameters}. "" is a value;
                  to remove one, use unset.
                type: object
              propertyRefs:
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
                description: PropertyRefs takes values from Secrets and ConfigMaps,
                  and wins over properties.
                type: object
              python:
                description: Python supplies the code of the class that type names.
                properties:
                  configMapKeyRef:
                    description: ConfigMapKeyRef is the entry of a ConfigMap that
                      holds one file.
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
                    description: ConfigMapRef is a ConfigMap whose entries are the
                      files of a package.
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
                    description: Path is a file or a folder in the worker's image.
                    type: string
                  timeout:
                    description: Timeout is how long one call may take before its
                      process is replaced. The default is "5 mins".
                    type: string
                type: object
                x-kubernetes-validations:
                - message: set exactly one of inline, configMapKeyRef, configMapRef
                    and path
                  rule: '(has(self.inline) ? 1 : 0) + (has(self.configMapKeyRef) ?
                    1 : 0) + (has(self.configMapRef) ? 1 : 0) + (has(self.path) ?
                    1 : 0) == 1'
              retry:
                description: Retry tries a FlowFile again before it goes to some relationships.
                properties:
                  backoff:
                    description: 'Backoff says what waits: the FlowFile (Penalize)
                      or the whole processor (Yield).'
                    enum:
                    - Penalize
                    - Yield
                    type: string
                  count:
                    description: Count is the number of retries, after which the FlowFile
                      goes to the relationship.
                    format: int32
                    minimum: 0
                    type: integer
                  maxBackoff:
                    description: MaxBackoff is the longest wait, such as "10 mins".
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
                    description: Concurrency is the number of tasks at a time on each
                      worker.
                    format: int32
                    minimum: 1
                    type: integer
                  cron:
                    description: 'Cron is a Quartz expression, which starts with seconds:
                      "0 0 6 * * ?".'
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
                    description: Yield is how long the processor rests when it cannot
                      make progress.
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
                description: Unset returns properties that the NiFi file or a ProcessorConfig
                  sets to their defaults.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
            x-kubernetes-validations:
            - message: type is required
              rule: has(self.type) && size(self.type) > 0
          status:
            default:
              observedGeneration: -1
            description: SharedStatus is the status of an object that flows share.
            properties:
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
              usedBy:
                description: UsedBy names the first FlowDefinitions, in alphabetical
                  order, that use the object.
                items:
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
