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
    - jsonPath: .status.backlog
      name: Backlog
      type: integer
    - jsonPath: .status.oldest
      name: Oldest
      type: date
    - jsonPath: .status.errors
      name: Errors
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Pulling")].reason
      name: Pull
      type: string
    - jsonPath: .status.pull.lastRun
      name: Last Pull
      priority: 1
      type: date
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
              maxErrors:
                description: MaxErrors refuses new files with 503 while this many
                  have an unacknowledged error. Without it, there is no limit.
                format: int64
                minimum: 1
                type: integer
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
                description: Paused refuses new files with 503, and stops the pull.
                  Stored files are still delivered. Defaults to false.
                type: boolean
              pull:
                description: Pull fetches files on a schedule. Senders can push files
                  all the same.
                properties:
                  directory:
                    description: Directory takes the new and changed files of a tree.
                    properties:
                      deleteAfter:
                        description: DeleteAfter removes a file once it is stored
                          here. Its volume must not be readOnly. Defaults to false.
                        type: boolean
                      exclude:
                        description: Exclude leaves out the files that match one of
                          these globs.
                        items:
                          maxLength: 256
                          type: string
                        maxItems: 64
                        type: array
                        x-kubernetes-list-type: atomic
                      include:
                        description: |-
                          Include limits the pull to files that match one of these globs. A glob without a slash,
                          such as *.csv, is for a file's own name; any other, such as eu/**, is for its path in the tree.
                        items:
                          maxLength: 256
                          type: string
                        maxItems: 64
                        minItems: 1
                        nullable: true
                        type: array
                        x-kubernetes-list-type: atomic
                      path:
                        description: Path is a directory, absolute or relative to
                          the manifest's own. It is refused in a cluster.
                        maxLength: 4096
                        minLength: 1
                        type: string
                      stableFor:
                        default: 5s
                        description: StableFor is how long a file must have stayed
                          as it is. Defaults to 5s.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 30s, 5m, 72h, 7d or
                            1d12h
                          rule: size(self) > 0 && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?([0-9]+ms)?$')
                      subPath:
                        description: SubPath is the tree's place within the volume
                          or path. Defaults to all of it.
                        maxLength: 1024
                        minLength: 1
                        nullable: true
                        type: string
                        x-kubernetes-validations:
                        - message: must be a relative path such as in or eu/in, with
                            no .. in it
                          rule: '!self.matches(''^/|(^|/)[.][.](/|$)|[[:cntrl:]]'')'
                      volume:
                        description: Volume names one of the DataPlane's volumes.
                        maxLength: 63
                        type: string
                        x-kubernetes-validations:
                        - message: must be lower-case letters, digits and hyphens,
                            with no hyphen at either end
                          rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                    type: object
                    x-kubernetes-validations:
                    - message: must have exactly one of volume (in a cluster) and
                        path (outside one)
                      rule: has(self.volume) != has(self.path)
                    - message: subPath or include has no value; leave the field out
                        to take every file
                      rule: size(dyn(self)) == size([has(self.volume), has(self.path),
                        has(self.subPath), has(self.include), has(self.exclude), has(self.stableFor),
                        has(self.deleteAfter)].filter(given, given))
                  hook:
                    description: Hook asks a server of yours for the files that follow
                      a cursor.
                    properties:
                      credentials:
                        description: Credentials come from Secrets, and go with every
                          request.
                        properties:
                          headers:
                            additionalProperties:
                              description: SecretKeyReference names one value of a
                                Secret in the same namespace.
                              properties:
                                key:
                                  description: Key of the value in the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                name:
                                  description: 'Name of the Secret. In a cluster it
                                    needs the label deltagate.io/use: "true".'
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            description: Headers maps the names of headers, such as
                              X-Api-Key, to their values in Secrets.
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
                                description: 'Name of the Secret. In a cluster it
                                  needs the label deltagate.io/use: "true".'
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
                                description: 'Name of the Secret. In a cluster it
                                  needs the label deltagate.io/use: "true".'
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
                        - message: user and passwordSecretRef go together; give both
                            or neither
                          rule: has(self.user) == has(self.passwordSecretRef)
                        - message: must not have both tokenSecretRef and passwordSecretRef
                          rule: '!has(self.tokenSecretRef) || !has(self.passwordSecretRef)'
                      headers:
                        additionalProperties:
                          type: string
                        description: Headers go with every request. Those that deltagate
                          sets itself are refused.
                        maxProperties: 64
                        type: object
                      timeout:
                        default: 1m
                        description: Timeout bounds each wait for the server, not
                          a whole transfer. Defaults to 1m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 30s, 5m, 72h, 7d or
                            1d12h
                          rule: size(self) > 0 && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?([0-9]+ms)?$')
                      tls:
                        description: TLS names the CAs to trust and the certificate
                          to show. It needs https.
                        properties:
                          caSecretRef:
                            description: CASecretRef names the PEM certificates of
                              the CAs to trust, in place of the public ones.
                            properties:
                              key:
                                description: Key of the value in the Secret.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: 'Name of the Secret. In a cluster it
                                  needs the label deltagate.io/use: "true".'
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          certificateSecretName:
                            description: CertificateSecretName names a Secret with
                              a client certificate, under the keys tls.crt and tls.key.
                            maxLength: 253
                            minLength: 1
                            type: string
                        type: object
                      url:
                        description: URL is like https://HOST/PATH. Whoever may read
                          the resource sees it, so secrets go in credentials.
                        maxLength: 4096
                        type: string
                    required:
                    - url
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .url
                      message: must be like https://HOST/PATH; a user and password
                        go in credentials
                      rule: self.url.matches('^(?i:https?)://[^/?#@]+([/?#].*)?$')
                  http:
                    description: HTTP fetches one URL, and takes it when it has changed.
                    properties:
                      credentials:
                        description: Credentials come from Secrets, and go with every
                          request.
                        properties:
                          headers:
                            additionalProperties:
                              description: SecretKeyReference names one value of a
                                Secret in the same namespace.
                              properties:
                                key:
                                  description: Key of the value in the Secret.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                                name:
                                  description: 'Name of the Secret. In a cluster it
                                    needs the label deltagate.io/use: "true".'
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            description: Headers maps the names of headers, such as
                              X-Api-Key, to their values in Secrets.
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
                                description: 'Name of the Secret. In a cluster it
                                  needs the label deltagate.io/use: "true".'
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
                                description: 'Name of the Secret. In a cluster it
                                  needs the label deltagate.io/use: "true".'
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
                        - message: user and passwordSecretRef go together; give both
                            or neither
                          rule: has(self.user) == has(self.passwordSecretRef)
                        - message: must not have both tokenSecretRef and passwordSecretRef
                          rule: '!has(self.tokenSecretRef) || !has(self.passwordSecretRef)'
                      headers:
                        additionalProperties:
                          type: string
                        description: Headers go with every request. Those that deltagate
                          sets itself are refused.
                        maxProperties: 64
                        type: object
                      timeout:
                        default: 1m
                        description: Timeout bounds each wait for the server, not
                          a whole transfer. Defaults to 1m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 30s, 5m, 72h, 7d or
                            1d12h
                          rule: size(self) > 0 && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?([0-9]+ms)?$')
                      tls:
                        description: TLS names the CAs to trust and the certificate
                          to show. It needs https.
                        properties:
                          caSecretRef:
                            description: CASecretRef names the PEM certificates of
                              the CAs to trust, in place of the public ones.
                            properties:
                              key:
                                description: Key of the value in the Secret.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: 'Name of the Secret. In a cluster it
                                  needs the label deltagate.io/use: "true".'
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          certificateSecretName:
                            description: CertificateSecretName names a Secret with
                              a client certificate, under the keys tls.crt and tls.key.
                            maxLength: 253
                            minLength: 1
                            type: string
                        type: object
                      url:
                        description: URL is like https://HOST/PATH. Whoever may read
                          the resource sees it, so secrets go in credentials.
                        maxLength: 4096
                        type: string
                    required:
                    - url
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .url
                      message: must be like https://HOST/PATH; a user and password
                        go in credentials
                      rule: self.url.matches('^(?i:https?)://[^/?#@]+([/?#].*)?$')
                  s3:
                    description: S3 takes the new and changed objects under a prefix.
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
                      deleteAfter:
                        description: DeleteAfter removes an object once it is stored
                          here. Defaults to false.
                        type: boolean
                      timeout:
                        default: 1m
                        description: Timeout bounds each wait for the server, not
                          a whole transfer. Defaults to 1m.
                        maxLength: 32
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration such as 30s, 5m, 72h, 7d or
                            1d12h
                          rule: size(self) > 0 && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?([0-9]+ms)?$')
                      tls:
                        description: TLS names the CAs to trust and the certificate
                          to show. It needs https.
                        properties:
                          caSecretRef:
                            description: CASecretRef names the PEM certificates of
                              the CAs to trust, in place of the public ones.
                            properties:
                              key:
                                description: Key of the value in the Secret.
                                maxLength: 253
                                minLength: 1
                                type: string
                              name:
                                description: 'Name of the Secret. In a cluster it
                                  needs the label deltagate.io/use: "true".'
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - key
                            - name
                            type: object
                          certificateSecretName:
                            description: CertificateSecretName names a Secret with
                              a client certificate, under the keys tls.crt and tls.key.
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
                  schedule:
                    description: Schedule is five cron fields, a word such as @hourly,
                      or an interval such as "@every 1m".
                    maxLength: 256
                    minLength: 1
                    type: string
                  timeZone:
                    description: TimeZone is the schedule's, as an IANA name such
                      as Europe/Paris. Defaults to UTC.
                    maxLength: 64
                    type: string
                required:
                - schedule
                type: object
                x-kubernetes-validations:
                - message: must have exactly one of http, hook, s3 and directory
                  rule: '[has(self.http), has(self.hook), has(self.s3), has(self.directory)].exists_one(given,
                    given)'
              rateLimit:
                description: RateLimit refuses files beyond a rate with 429.
                properties:
                  bytes:
                    description: Bytes is a number of bytes or a quantity, such as
                      10Mi.
                    maxLength: 32
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: must be a size from 1 byte to 1Ei, written like 1048576,
                        500k, 500M or 10Gi
                      rule: 'type(self) == int ? self >= 1 && self <= 1152921504606846976
                        : self.matches(''^[0-9]+([.][0-9]+)?([KMGTPE]i|[kMGTPE]|[eE][0-9]{1,2})?$'')
                        && !quantity(self).isLessThan(quantity(''1'')) && !quantity(self).isGreaterThan(quantity(''1Ei''))'
                  files:
                    description: Files is a number of files.
                    format: int64
                    minimum: 1
                    type: integer
                  per:
                    default: 1s
                    description: Per is the period. Defaults to 1s.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration such as 30s, 5m, 72h, 7d or 1d12h
                      rule: size(self) > 0 && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?([0-9]+ms)?$')
                type: object
                x-kubernetes-validations:
                - message: must have files or bytes, or both
                  rule: has(self.files) || has(self.bytes)
              retention:
                description: Retention deletes files by age. What it leaves unset
                  is the DataPlane's, and otherwise forever.
                properties:
                  content:
                    description: Content is the age at which a file loses its content.
                      Its record stays.
                    maxLength: 32
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be forever, or a duration above zero such as 72h,
                        7d or 1d12h
                      rule: self.matches('^(?i:forever)$') || self.matches('[1-9]')
                        && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?$')
                  records:
                    description: Records is the age at which a file loses its record,
                      and any content with it. It is no less than content.
                    maxLength: 32
                    nullable: true
                    type: string
                    x-kubernetes-validations:
                    - message: must be forever, or a duration above zero such as 72h,
                        7d or 1d12h
                      rule: self.matches('^(?i:forever)$') || self.matches('[1-9]')
                        && self.matches('^([0-9]+[wW])?([0-9]+([.][0-9]+)?[dD])?([0-9]+([.][0-9]+)?[hH])?([0-9]+([.][0-9]+)?m)?([0-9]+([.][0-9]+)?[sS])?$')
                type: object
                x-kubernetes-validations:
                - message: content or records has no value; give an age or forever,
                    or leave the field out
                  rule: size(dyn(self)) == size([has(self.content), has(self.records)].filter(given,
                    given))
              routes:
                description: Routes each get a copy of every file that meets their
                  condition. A file that takes no route is only stored.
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
                          - DataSink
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
                    when:
                      description: |-
                        When is a CEL expression over name, mediaType, size and metadata, such as
                        metadata.env == "prod". Without it, the route takes every file.
                      maxLength: 4096
                      minLength: 1
                      nullable: true
                      type: string
                  required:
                  - name
                  - to
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .when
                    message: has no value; leave the field out to take every file
                    rule: size(dyn(self)) == size([has(self.name), has(self.to), has(self.flow),
                      has(self.when)].filter(given, given))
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
              pull:
                description: Pull says how fetching goes.
                properties:
                  lastError:
                    description: LastError says why the last run failed, in whole
                      or in part.
                    type: string
                  lastRun:
                    description: LastRun is when the pull last ran.
                    format: date-time
                    type: string
                  nextRun:
                    description: NextRun is when it runs again. A paused source has
                      none.
                    format: date-time
                    type: string
                type: object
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
