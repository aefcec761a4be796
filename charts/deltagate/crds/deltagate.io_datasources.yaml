---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: datasources.deltagate.io
spec:
  group: deltagate.io
  names:
    categories:
    - deltagate
    kind: DataSource
    listKind: DataSourceList
    plural: datasources
    singular: datasource
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.paused
      name: Paused
      type: boolean
    - jsonPath: .status.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: DataSource is a name that senders address, and the routes that
          its files take.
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
            default: {}
            description: Spec says which files the source takes and where they go.
              Without it, files are only stored.
            properties:
              aliases:
                description: |-
                  Aliases are other spellings of the name that senders use, such as Orders_EU.
                  In a conflict, a DataSource's real name wins, then the oldest resource.
                items:
                  maxLength: 253
                  type: string
                  x-kubernetes-validations:
                  - message: must not be empty, start or end with a space, or hold
                      a control character
                    rule: self != '' && self == self.trim() && !self.matches('[[:cntrl:]]')
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
              maxFileSize:
                description: |-
                  MaxFileSize refuses larger files with 413. It is a number of bytes or a
                  quantity, such as 500M or 10Gi. Without it, only free space limits a file.
                maxLength: 32
                x-kubernetes-int-or-string: true
                x-kubernetes-validations:
                - message: must be a size from 1 byte to 1Ei, written like 1048576,
                    500k, 500M or 10Gi
                  rule: 'type(self) == int ? self >= 1 && self <= 1152921504606846976
                    : self.matches(''^[0-9]+([.][0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2})?$'')
                    && !quantity(self).isLessThan(quantity(''1'')) && !quantity(self).isGreaterThan(quantity(''1Ei''))'
              metadata:
                additionalProperties:
                  type: string
                description: Metadata is added to every file. Where the sender gives
                  the same key, the sender's value wins.
                maxProperties: 256
                type: object
              paused:
                default: false
                description: Paused refuses new files with 503. Stored files are still
                  delivered. Defaults to false.
                type: boolean
              routes:
                description: Routes each get a copy of every file. A file that takes
                  no route is only stored.
                items:
                  description: Route sends a source's files to one sink.
                  properties:
                    flow:
                      description: Flow is the directory at the sink, such as orders
                        or eu/orders. Defaults to the DataSource's name.
                      maxLength: 255
                      type: string
                      x-kubernetes-validations:
                      - message: must be a relative path such as orders or eu/orders,
                          with no part that is empty or starts with a dot
                        rule: self.matches('^[^./][^/]*(/[^./][^/]*)*$')
                      - message: must hold no backslash or control character
                        rule: '!self.matches(r''[[:cntrl:]\\]'')'
                      - message: must be at most 255 bytes long
                        rule: size(bytes(self)) <= 255
                    name:
                      description: Name identifies the route in each file's record.
                        It is a DNS label, unique in this DataSource.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: must be lower-case letters, digits and hyphens, with
                          no hyphen at either end
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                    to:
                      description: To is the sink. While it does not exist, files
                        wait for it.
                      properties:
                        kind:
                          default: EgressSink
                          description: Kind of the sink. Defaults to EgressSink.
                          enum:
                          - EgressSink
                          type: string
                        name:
                          description: Name of the sink.
                          maxLength: 63
                          type: string
                          x-kubernetes-validations:
                          - message: must be lower-case letters, digits and hyphens,
                              with no hyphen at either end
                            rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                      required:
                      - name
                      type: object
                  required:
                  - name
                  - to
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status says whether the data plane takes files for the source,
              and where.
            properties:
              conditions:
                description: Conditions say whether the resource works, and why not.
                  Ready sums up the others.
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
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deployment:
                description: Deployment names the Deployment whose pods take the files.
                type: string
              observedGeneration:
                description: |-
                  ObservedGeneration is the metadata.generation that this status describes.
                  It is -1 until the operator has seen the resource.
                format: int64
                type: integer
              persistentVolumeClaim:
                description: PersistentVolumeClaim names the claim that holds the
                  files. A shared store has none.
                type: string
              url:
                description: URL is where files are sent.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - fieldPath: .metadata
          message: the name must be at most 63 lower-case letters, digits and hyphens,
            with no hyphen at either end; other spellings go in spec.aliases
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
