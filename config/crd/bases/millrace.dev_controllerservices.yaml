---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: controllerservices.millrace.dev
spec:
  group: millrace.dev
  names:
    categories:
    - millrace
    kind: ControllerService
    listKind: ControllerServiceList
    plural: controllerservices
    shortNames:
    - csvc
    singular: controllerservice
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
        description: |-
          ControllerService is a service that the flows of a namespace share. Each
          worker that uses it runs an instance of its own.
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
              ControllerServiceSpec holds a service's type and properties. Parameters are
              those of the flow that uses it.
            properties:
              custom:
                description: |-
                  Custom says that the type is one of a custom worker's own, so that the
                  operator leaves it for the worker to check.
                type: boolean
              displayName:
                description: |-
                  DisplayName is the service's name in NiFi. Flows bind to the service by
                  this or by metadata.name.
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
              type:
                description: Type is NiFi's short or full class name, such as DBCPConnectionPool.
                minLength: 1
                type: string
              unset:
                description: Unset returns properties that the NiFi file or a ProcessorConfig
                  sets to their defaults.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            required:
            - type
            type: object
          status:
            default:
              observedGeneration: -1
            description: ControllerServiceStatus says whether a service is valid,
              and who uses it.
            properties:
              certificates:
                description: |-
                  Certificates lists those of the Default SSL Context Service that expire
                  first, apart from the system's roots.
                items:
                  description: Certificate is one that the Default SSL Context Service
                    trusts or presents.
                  properties:
                    client:
                      description: Client is true for the certificate that workers
                        present.
                      type: boolean
                    notAfter:
                      description: NotAfter is when it expires.
                      format: date-time
                      type: string
                    source:
                      description: Source is the Secret that it came from.
                      type: string
                    subject:
                      description: Subject is the certificate's distinguished name.
                      type: string
                  required:
                  - notAfter
                  - source
                  - subject
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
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
              stateful:
                description: Stateful is true if the service keeps data of its own
                  across restarts.
                type: boolean
              systemRoots:
                description: SystemRoots counts the system's roots that the Default
                  SSL Context Service trusts.
                format: int32
                type: integer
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
