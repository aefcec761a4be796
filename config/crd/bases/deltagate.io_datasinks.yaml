---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: datasinks.deltagate.io
spec:
  group: deltagate.io
  names:
    categories:
    - deltagate
    kind: DataSink
    listKind: DataSinkList
    plural: datasinks
    singular: datasink
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=="Delivering")].reason
      name: Delivery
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
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.status=="False")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'DataSink is a destination elsewhere: an HTTP server, a NiFi,
          a DeltaFi or an S3 bucket.'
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
            description: Spec says where files go, with exactly one of http and s3.
            properties:
              concurrency:
                default: 16
                description: Concurrency is the most requests that each replica has
                  in flight. Defaults to 16.
                format: int32
                maximum: 256
                minimum: 1
                type: integer
              http:
                description: HTTP sends files to a server.
                properties:
                  credentials:
                    description: Credentials come from Secrets, and go with every
                      request.
                    properties:
                      headers:
                        additionalProperties:
                          description: SecretKeyReference names one value of a Secret
                            in the same namespace.
                          properties:
                            key:
                              description: Key of the value in the Secret.
                              maxLength: 253
                              minLength: 1
                              type: string
                            name:
                              description: 'Name of the Secret. In a cluster it needs
                                the label deltagate.io/use: "true".'
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - key
                          - name
                          type: object
                        description: Headers maps the names of headers, such as X-Api-Key,
                          to their values in Secrets.
                        maxProperties: 16
                        type: object
                      passwordSecretRef:
                        description: PasswordSecretRef names that user's password.
                        properties:
                          key:
                            description: Key of the value in the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: 'Name of the Secret. In a cluster it needs
                              the label deltagate.io/use: "true".'
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      tokenSecretRef:
                        description: TokenSecretRef names a bearer token.
                        properties:
                          key:
                            description: Key of the value in the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: 'Name of the Secret. In a cluster it needs
                              the label deltagate.io/use: "true".'
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      user:
                        description: User is the user for basic authentication.
                        maxLength: 253
                        type: string
                        x-kubernetes-validations:
                        - message: must not be empty, or hold a colon or a control
                            character
                          rule: self.matches('^[^:[:cntrl:]]+$')
                    type: object
                    x-kubernetes-validations:
                    - message: user and passwordSecretRef go together; give both or
                        neither
                      rule: has(self.user) == has(self.passwordSecretRef)
                    - message: must not have both tokenSecretRef and passwordSecretRef
                      rule: '!has(self.tokenSecretRef) || !has(self.passwordSecretRef)'
                  dataSource:
                    description: DataSource is the source to address in the format
                      deltafi. Defaults to the route's flow.
                    maxLength: 253
                    type: string
                    x-kubernetes-validations:
                    - message: must not be empty, start or end with a space, or hold
                        a control character
                      rule: self != '' && self == self.trim() && !self.matches('[[:cntrl:]]')
                  format:
                    default: raw
                    description: |-
                      Format is raw (the content, with a DeltafiMetadata header), flowfile (for NiFi)
                      or deltafi (for the ingress of a DeltaFi or a deltagate). Defaults to raw.
                    enum:
                    - raw
                    - flowfile
                    - deltafi
                    type: string
                  headers:
                    additionalProperties:
                      type: string
                    description: Headers go with every request. Those that deltagate
                      sets itself are refused.
                    maxProperties: 64
                    type: object
                  method:
                    default: POST
                    description: Method of the requests. Defaults to POST.
                    enum:
                    - POST
                    - PUT
                    - PATCH
                    type: string
                  timeout:
                    default: 1m
                    description: Timeout bounds each wait for the server, not a whole
                      transfer. Defaults to 1m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 5m, 72h, 7d or 1d12h
                      rule: size(self) > 0 && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?([0-9]+ms)?$')
                  tls:
                    description: TLS names the CAs to trust and the certificate to
                      show. It needs https.
                    properties:
                      caSecretRef:
                        description: CASecretRef names the PEM certificates of the
                          CAs to trust, in place of the public ones.
                        properties:
                          key:
                            description: Key of the value in the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: 'Name of the Secret. In a cluster it needs
                              the label deltagate.io/use: "true".'
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      certificateSecretName:
                        description: CertificateSecretName names a Secret with a client
                          certificate, under the keys tls.crt and tls.key.
                        maxLength: 253
                        minLength: 1
                        type: string
                    type: object
                  url:
                    description: URL is like https://HOST/PATH. Whoever may read the
                      resource sees it, so secrets go in credentials.
                    maxLength: 4096
                    type: string
                required:
                - url
                type: object
                x-kubernetes-validations:
                - fieldPath: .dataSource
                  message: is only for the format deltafi
                  rule: '!has(self.dataSource) || self.format == ''deltafi'''
                - fieldPath: .url
                  message: must be like https://HOST/PATH; a user and password go
                    in credentials
                  rule: self.url.matches('^(?i:https?)://[^/?#@]+([/?#].*)?$')
              paused:
                default: false
                description: Paused makes files wait. Defaults to false.
                type: boolean
              retry:
                default: {}
                description: Retry says when a file becomes an error.
                properties:
                  giveUpAfter:
                    default: 24h
                    description: |-
                      GiveUpAfter is how long one file may keep failing. Files that wait for a
                      destination that is down never become errors. Defaults to 24h.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 5m, 72h, 7d or 1d12h
                      rule: size(self) > 0 && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?([0-9]+ms)?$')
                type: object
              s3:
                description: S3 puts files into a bucket.
                properties:
                  credentials:
                    description: 'Credentials are the keys. Without them requests
                      are anonymous: the data plane''s own are never used.'
                    properties:
                      secretName:
                        description: |-
                          SecretName names a Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and perhaps
                          AWS_SESSION_TOKEN. In a cluster it needs the label deltagate.io/use: "true".
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - secretName
                    type: object
                  timeout:
                    default: 1m
                    description: Timeout bounds each wait for the server, not a whole
                      transfer. Defaults to 1m.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 5m, 72h, 7d or 1d12h
                      rule: size(self) > 0 && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?([0-9]+ms)?$')
                  tls:
                    description: TLS names the CAs to trust and the certificate to
                      show. It needs https.
                    properties:
                      caSecretRef:
                        description: CASecretRef names the PEM certificates of the
                          CAs to trust, in place of the public ones.
                        properties:
                          key:
                            description: Key of the value in the Secret.
                            maxLength: 253
                            minLength: 1
                            type: string
                          name:
                            description: 'Name of the Secret. In a cluster it needs
                              the label deltagate.io/use: "true".'
                            maxLength: 253
                            minLength: 1
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      certificateSecretName:
                        description: CertificateSecretName names a Secret with a client
                          certificate, under the keys tls.crt and tls.key.
                        maxLength: 253
                        minLength: 1
                        type: string
                    type: object
                  url:
                    description: URL is like s3://BUCKET/PREFIX?endpoint=https://HOST:PORT&region=REGION.
                      All but the bucket is optional.
                    maxLength: 2048
                    type: string
                required:
                - url
                type: object
                x-kubernetes-validations:
                - fieldPath: .url
                  message: must be like s3://BUCKET/PREFIX?endpoint=https://HOST&region=REGION;
                    keys go in credentials
                  rule: self.url.matches('^s3://[^/?#@]+([/?].*)?$')
            type: object
            x-kubernetes-validations:
            - message: must have exactly one of http and s3
              rule: has(self.http) != has(self.s3)
          status:
            default:
              observedGeneration: -1
            description: Status says whether the destination takes files, and how
              many wait.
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
