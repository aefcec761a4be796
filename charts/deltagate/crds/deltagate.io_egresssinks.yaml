---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: egresssinks.deltagate.io
spec:
  group: deltagate.io
  names:
    categories:
    - deltagate
    kind: EgressSink
    listKind: EgressSinkList
    plural: egresssinks
    singular: egresssink
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="StorageReady")].reason
      name: Storage
      type: string
    - jsonPath: .status.conditions[?(@.type=="Delivering")].reason
      name: Delivery
      type: string
    - jsonPath: .status.conditions[?(@.type=="SpaceAvailable")].reason
      name: Space
      type: string
    - jsonPath: .status.backlog
      name: Backlog
      type: integer
    - jsonPath: .status.oldest
      name: Oldest
      type: date
    - jsonPath: .status.errors
      name: Errors
      type: integer
    - jsonPath: .status.url
      name: URL
      priority: 1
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
        description: |-
          EgressSink is a directory that files are delivered to. In a cluster it is a
          Deployment and a claim named deltafi-NAME, and a Service deltafi-NAME-service.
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
            description: Spec says how the sink writes files.
            properties:
              dropMetadata:
                default: false
                description: DropMetadata leaves out the metadata file that is otherwise
                  written beside each file. Defaults to false.
                type: boolean
              pod:
                description: Pod adjusts the sink's pod. It has no effect outside
                  a cluster.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations are added to the pods.
                    maxProperties: 64
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels are added to the pods. The operator's own
                      labels win.
                    maxProperties: 64
                    type: object
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: 'NodeSelector is added to node-role.deltafi.org/storage:
                      "true", which only pods with a claim select.'
                    maxProperties: 64
                    type: object
                  priorityClassName:
                    description: PriorityClassName names the pods' PriorityClass.
                    maxLength: 253
                    type: string
                  resources:
                    description: Resources of the container. Without any, it requests
                      100m of CPU and 256Mi of memory.
                    properties:
                      limits:
                        description: Limits are the most that it may use.
                        properties:
                          cpu:
                            description: CPU in cores, such as 2, "0.5" or 500m.
                            maxLength: 16
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a number of cores, written like 2,
                                "0.5" or 500m
                              rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?m?$'')'
                          memory:
                            description: Memory in bytes, such as 512Mi or 1G.
                            maxLength: 16
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a size, written like 512Mi or 1G
                              rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?([KMGT]i|[kMGT])?$'')'
                        type: object
                      requests:
                        description: Requests are set aside for the container.
                        properties:
                          cpu:
                            description: CPU in cores, such as 2, "0.5" or 500m.
                            maxLength: 16
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a number of cores, written like 2,
                                "0.5" or 500m
                              rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?m?$'')'
                          memory:
                            description: Memory in bytes, such as 512Mi or 1G.
                            maxLength: 16
                            x-kubernetes-int-or-string: true
                            x-kubernetes-validations:
                            - message: must be a size, written like 512Mi or 1G
                              rule: 'type(self) == int ? self >= 0 : self.matches(''^[0-9]+([.][0-9]+)?([KMGT]i|[kMGT])?$'')'
                        type: object
                    type: object
                  tolerations:
                    description: Tolerations let the pods run on tainted nodes.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              retention:
                description: Retention is the age at which the sink removes a file,
                  such as 7d. Defaults to forever.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be forever, or a duration above zero such as 72h,
                    7d or 1d12h
                  rule: self.matches('^(?i:forever)$') || self.matches('[1-9]') &&
                    self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?$')
              storage:
                default: {}
                description: Storage is the volume, mounted at /data/deltafi/NAME.
                  It has no effect outside a cluster.
                properties:
                  existingClaim:
                    description: |-
                      ExistingClaim names a PersistentVolumeClaim to use as it is, whatever size and
                      storageClassName say. It needs the label deltagate.io/use: "true".
                    maxLength: 253
                    type: string
                  size:
                    default: 10Gi
                    description: |-
                      Size of the claim, such as 500Gi. It can grow if the StorageClass allows
                      that, and never shrinks. Defaults to 10Gi.
                    maxLength: 16
                    type: string
                    x-kubernetes-validations:
                    - message: must be a size of at least 128Mi, written like 500Mi,
                        10Gi or 2T
                      rule: self.matches('^[0-9]{1,6}([.][0-9]{1,3})?[MGT]i?$') &&
                        !quantity(self).isLessThan(quantity('128Mi'))
                  storageClassName:
                    description: StorageClassName is the class of a new claim. Defaults
                      to the cluster's default class.
                    maxLength: 253
                    type: string
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status says whether the sink's pod runs, and names its objects.
            properties:
              backlog:
                description: Backlog counts the deliveries that wait.
                format: int64
                type: integer
              conditions:
                description: Conditions say whether the resource works, and why not.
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
              errors:
                description: Errors counts what has failed and is not acknowledged.
                format: int64
                type: integer
              observedGeneration:
                description: |-
                  ObservedGeneration is the metadata.generation that this status describes.
                  It is -1 until the operator has seen the resource.
                format: int64
                type: integer
              oldest:
                description: Oldest is when the first of their files came in.
                format: date-time
                type: string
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
          message: the name must be lower-case letters, digits and hyphens, with no
            hyphen at either end
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
        - fieldPath: .metadata
          message: the name must be at most 47 characters, so that deltafi-NAME-service
            can name a Service
          rule: size(self.metadata.name) <= 47
    served: true
    storage: true
    subresources:
      status: {}
