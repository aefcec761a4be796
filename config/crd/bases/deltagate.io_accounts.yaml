---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: accounts.deltagate.io
spec:
  group: deltagate.io
  names:
    categories:
    - deltagate
    kind: Account
    listKind: AccountList
    plural: accounts
    singular: account
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.permissions
      name: Permissions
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
        description: 'Account is a caller of the API: how it is recognised, and what
          it may do.'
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
            description: Spec holds the permissions and exactly one of tokenSecretRef,
              passwordSecretRef, certificateSubject and networks.
            properties:
              certificateSubject:
                description: |-
                  CertificateSubject is the subject of a client certificate, such as
                  "CN=nifi,O=Example". No two Accounts may share one.
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - message: must be a distinguished name such as CN=nifi,O=Example
                  rule: self.contains('=')
              dataSources:
                description: |-
                  DataSources limits the account to the DataSources with these names.
                  Without the field it reaches all of them. An empty list is refused.
                items:
                  description: 'Name is a DNS label: lower-case letters, digits and
                    hyphens.'
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - message: must be lower-case letters, digits and hyphens, with
                      no hyphen at either end
                    rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                maxItems: 1024
                nullable: true
                type: array
                x-kubernetes-list-type: set
                x-kubernetes-validations:
                - message: must name at least one DataSource; leave the field out
                    to allow all of them
                  rule: size(self) > 0
              networks:
                description: |-
                  Networks admits callers that send no credentials from these CIDR ranges
                  or single addresses, such as 10.0.0.0/8, 192.0.2.7 or 2001:db8::/32.
                items:
                  description: Network is a CIDR range or a single address.
                  maxLength: 49
                  type: string
                  x-kubernetes-validations:
                  - message: must be a CIDR range or an IP address, such as 10.0.0.0/8
                      or 192.0.2.7
                    rule: self.matches('^((25[0-5]|(2[0-4]|1[0-9]|[1-9])?[0-9])[.]){3}(25[0-5]|(2[0-4]|1[0-9]|[1-9])?[0-9])(/(3[0-2]|[12]?[0-9]))?$')
                      || self.matches('^([0-9a-fA-F]{0,4}:){2,8}[0-9a-fA-F.]*(/(12[0-8]|(1[01]|[1-9])?[0-9]))?$')
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              passwordSecretRef:
                description: |-
                  PasswordSecretRef names a password for basic authentication, with the
                  Account's name as the user. A line end after it is ignored.
                properties:
                  key:
                    description: Key of the value in the Secret.
                    maxLength: 253
                    minLength: 1
                    type: string
                  name:
                    description: 'Name of the Secret. In a cluster it needs the label
                      deltagate.io/use: "true".'
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - key
                - name
                type: object
              permissions:
                description: Permissions are what the account may do. Admin grants
                  all the others.
                items:
                  description: Permission is one thing that an account may do.
                  enum:
                  - Admin
                  - DeltaFileIngress
                  - DeltaFileExport
                  - DeltaFileImport
                  - DeltaFileMetadataWrite
                  - DeltaFileContentView
                  - DeltaFileMetadataView
                  - DeltaFileResume
                  - DeltaFileCancel
                  - DeltaFileAcknowledge
                  - DeltaFileReplay
                  - DeltaFileDelete
                  - StatusView
                  type: string
                maxItems: 32
                minItems: 1
                type: array
                x-kubernetes-list-type: set
              tokenSecretRef:
                description: TokenSecretRef names a bearer token. Whitespace around
                  it is ignored. No two Accounts may share one.
                properties:
                  key:
                    description: Key of the value in the Secret.
                    maxLength: 253
                    minLength: 1
                    type: string
                  name:
                    description: 'Name of the Secret. In a cluster it needs the label
                      deltagate.io/use: "true".'
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - key
                - name
                type: object
            required:
            - permissions
            type: object
            x-kubernetes-validations:
            - message: must have exactly one of tokenSecretRef, passwordSecretRef,
                certificateSubject and networks
              rule: '[has(self.tokenSecretRef), has(self.passwordSecretRef), has(self.certificateSubject),
                has(self.networks)].exists_one(given, given)'
            - fieldPath: .dataSources
              message: must name at least one DataSource; leave the field out to allow
                all of them
              rule: size(dyn(self)) == size([has(self.permissions), has(self.dataSources),
                has(self.tokenSecretRef), has(self.passwordSecretRef), has(self.certificateSubject),
                has(self.networks)].filter(given, given))
          status:
            default:
              observedGeneration: -1
            description: Status says whether the data plane admits the account.
            properties:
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
              observedGeneration:
                description: |-
                  ObservedGeneration is the metadata.generation that this status describes.
                  It is -1 until the operator has seen the resource.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .metadata
          message: the name must be at most 63 lower-case letters, digits and hyphens,
            with no hyphen at either end
          rule: self.metadata.name.matches('^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
