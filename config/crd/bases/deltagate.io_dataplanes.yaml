---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: dataplanes.deltagate.io
spec:
  group: deltagate.io
  names:
    categories:
    - deltagate
    kind: DataPlane
    listKind: DataPlaneList
    plural: dataplanes
    singular: dataplane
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
    - jsonPath: .status.conditions[?(@.type=="SpaceAvailable")].reason
      name: Space
      type: string
    - jsonPath: .status.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.store
      name: Store
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DataPlane is the server that takes, stores and delivers the files of all
          DataSources in its namespace: a Deployment and a Service named deltagate, with a
          claim of that name or with PostgreSQL and S3.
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
            description: Spec says where the server keeps files and whom it trusts.
            properties:
              acknowledgeStore:
                description: |-
                  AcknowledgeStore allows a change to the store that it names, though no file moves with it.
                  The condition of a refused change gives the value.
                maxLength: 1024
                type: string
              auth:
                default: required
                description: |-
                  Auth is "required", or "none" to admit everyone as an administrator, behind
                  a proxy of your own. Defaults to required.
                enum:
                - required
                - none
                type: string
              database:
                description: Database and objectStore together are a shared store,
                  in place of the embedded one.
                properties:
                  caSecretRef:
                    description: |-
                      CASecretRef names the PEM certificates of the server's CAs. With it sslmode is
                      verify-full, unless the URL gives another.
                    properties:
                      key:
                        description: Key of the value in the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: 'Name of the Secret. In a cluster it needs the
                          label deltagate.io/use: "true".'
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  key:
                    default: uri
                    description: Key is that of the URL, which is like postgres://USER:PASSWORD@HOST/DATABASE.
                      Defaults to uri.
                    maxLength: 253
                    minLength: 1
                    type: string
                  secretName:
                    description: |-
                      SecretName names a Secret that holds the database's URL, such as the "-app" Secret of a
                      CloudNativePG cluster. It needs the label deltagate.io/use: "true". A new URL replaces the pods.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - secretName
                type: object
              externalURL:
                description: |-
                  ExternalURL is where senders reach the server, such as https://gate.example.com.
                  It is only shown, in each status. Defaults to the Service's address.
                maxLength: 1024
                type: string
                x-kubernetes-validations:
                - message: must be a URL such as https://gate.example.com, with no
                    user, query or fragment
                  rule: self.matches('^https?://[^/?#@[:space:][:cntrl:]]+(/[^?#[:space:][:cntrl:]]*)?$')
              ingress:
                default: true
                description: |-
                  Ingress set to false (or off) refuses all senders with 503 and stops all pulls.
                  Stored files are still delivered. Defaults to true.
                type: boolean
              objectStore:
                description: ObjectStore holds the content of the files whose records
                  are in the database.
                properties:
                  caSecretRef:
                    description: CASecretRef names the PEM certificates of CAs that
                      are trusted besides the public ones.
                    properties:
                      key:
                        description: Key of the value in the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: 'Name of the Secret. In a cluster it needs the
                          label deltagate.io/use: "true".'
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  endpoint:
                    description: Endpoint is the server, such as https://s3.example.com:9000.
                      Defaults to Amazon's.
                    maxLength: 300
                    type: string
                    x-kubernetes-validations:
                    - message: must be like https://HOST:PORT, with no user or path
                      rule: self.matches('^https?://[-A-Za-z0-9._:\\[\\]]+/?$')
                  region:
                    description: Region of the bucket. By default the bucket is asked.
                    maxLength: 63
                    pattern: ^[-A-Za-z0-9_]*$
                    type: string
                  secretName:
                    description: |-
                      SecretName names a Secret with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and
                      perhaps AWS_SESSION_TOKEN. It needs the label deltagate.io/use: "true". New keys replace the pods.
                    maxLength: 253
                    type: string
                  serviceAccountName:
                    description: |-
                      ServiceAccountName is the pods' account, for workload identity in place of keys. The pods
                      get no token for the Kubernetes API, and never use their node's role.
                    maxLength: 253
                    type: string
                  url:
                    description: URL is s3://BUCKET or s3://BUCKET/PREFIX. The bucket
                      must exist.
                    maxLength: 512
                    type: string
                    x-kubernetes-validations:
                    - message: must be like s3://BUCKET/PREFIX; the endpoint, region
                        and credentials have fields of their own
                      rule: self.matches('^s3://[A-Za-z0-9][-A-Za-z0-9._]{1,61}[A-Za-z0-9](/[^/?#%$[:space:][:cntrl:]]+)*/?$')
                required:
                - url
                type: object
              pod:
                description: Pod adjusts the server's pods.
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
              replicas:
                default: 1
                description: |-
                  Replicas is the number of pods. 0 stops the server, and more than 1 needs
                  database and objectStore. Defaults to 1.
                format: int32
                minimum: 0
                type: integer
              retention:
                description: Retention stands in for what a DataSource's own leaves
                  unset. Defaults to forever.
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
              storage:
                default: {}
                description: Storage is the volume of the embedded store, which holds
                  every file and its record.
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
                x-kubernetes-validations:
                - message: existingClaim cannot change, since stored files would stay
                    behind; to move to another claim, delete the DataPlane and make
                    it again
                  rule: '(has(self.existingClaim) ? self.existingClaim : '''') ==
                    (has(oldSelf.existingClaim) ? oldSelf.existingClaim : '''')'
              tls:
                description: TLS makes the pods serve HTTPS, and moves the Service
                  from port 80 to 443.
                properties:
                  clientCASecretRef:
                    description: ClientCASecretRef names the PEM certificates of the
                      CAs that issue Accounts' client certificates.
                    properties:
                      key:
                        description: Key of the value in the Secret.
                        maxLength: 253
                        minLength: 1
                        type: string
                      name:
                        description: 'Name of the Secret. In a cluster it needs the
                          label deltagate.io/use: "true".'
                        maxLength: 253
                        minLength: 1
                        type: string
                    required:
                    - key
                    - name
                    type: object
                  secretName:
                    description: SecretName names a Secret with the keys tls.crt and
                      tls.key.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - secretName
                type: object
              trustedProxies:
                description: |-
                  TrustedProxies are the CIDR ranges or addresses, such as an ingress controller's,
                  whose X-Forwarded-For is believed. A request that another proxy forwards
                  matches no Account's networks. A change restarts no pod.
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
                type: array
                x-kubernetes-list-type: set
              volumes:
                description: Volumes are the claims that DataSources may pull files
                  from. A change replaces the pods.
                items:
                  description: Volume is a claim that the data plane's pods mount
                    for directory pulls.
                  properties:
                    claimName:
                      description: 'ClaimName names a PersistentVolumeClaim, other
                        than the store''s. It needs the label deltagate.io/use: "true".'
                      maxLength: 253
                      minLength: 1
                      type: string
                    name:
                      description: Name is what a pull calls the volume.
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: must be lower-case letters, digits and hyphens, with
                          no hyphen at either end
                        rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
                    readOnly:
                      default: true
                      description: |-
                        ReadOnly must be false for a pull with deleteAfter. Kubernetes may then give
                        the volume's files to the pods' group. Defaults to true.
                      type: boolean
                  required:
                  - claimName
                  - name
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: must not name a claim twice
                  rule: self.all(a, self.exists_one(b, b.claimName == a.claimName))
            type: object
            x-kubernetes-validations:
            - message: database and objectStore go together; give both or neither
              rule: has(self.database) == has(self.objectStore)
            - fieldPath: .replicas
              message: the embedded store serves one pod; more replicas need database
                and objectStore
              rule: '!has(self.replicas) || self.replicas <= 1 || has(self.database)'
          status:
            default:
              observedGeneration: -1
            description: Status says whether every pod runs the current configuration.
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
              store:
                description: |-
                  Store names the store in use: "embedded", or a bucket's URL. It differs
                  from the spec's while a change is refused.
                type: string
              url:
                description: URL is where files are sent.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - fieldPath: .metadata
          message: the name must be default, since a namespace has one DataPlane
          rule: self.metadata.name == 'default'
    served: true
    storage: true
    subresources:
      status: {}
