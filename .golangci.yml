version: "2"
run:
  timeout: 20m
  allow-parallel-runners: true
  build-tags: [e2e, fixtures]
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        api:
          files: ["**/api/**", "!$test"]
          deny:
            - {pkg: github.com/deltagate/deltagate/dataplane, desc: api must stay light to import}
            - {pkg: github.com/deltagate/deltagate/controllers, desc: api must stay light to import}
            - {pkg: sigs.k8s.io/controller-runtime, desc: api must stay light to import}
        dataplane:
          files: ["**/dataplane/**", "**/bundle/*.go"]
          deny:
            - {pkg: k8s.io, desc: the data plane knows no Kubernetes}
            - {pkg: sigs.k8s.io, desc: the data plane knows no Kubernetes}
            - {pkg: github.com/deltagate/deltagate/api/v1alpha1, desc: the data plane is configured by a bundle}
            - {pkg: github.com/deltagate/deltagate/bundle/manifest, desc: the data plane is configured by a bundle}
            - {pkg: github.com/deltagate/deltagate/cli, desc: what the UI shares with the command line is in text}
            - {pkg: github.com/deltagate/deltagate/controllers, desc: the two meet only in bundle}
        controllers:
          files: ["**/controllers/**"]
          deny:
            - {pkg: github.com/deltagate/deltagate/dataplane, desc: the two meet only in bundle}
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      # Write paths check Close; a deferred one only releases what was read.
      - {linters: [errcheck], source: '^\s*defer .*\.Close\(\)'}
      # A reader ends with io.EOF itself; an error that wraps it is a failure.
      - {linters: [errorlint], source: '[=!]= io\.EOF'}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/deltagate/deltagate]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
