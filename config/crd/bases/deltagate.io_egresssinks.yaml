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
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: EgressSink is a directory that files are delivered to.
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
