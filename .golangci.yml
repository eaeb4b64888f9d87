version: "2"

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - misspell
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: pkg/internal/(snapshot|decide)/
      - linters: [forbidigo]
        path: _test\.go
  settings:
    # The three rules of docs/architecture.md.
    depguard:
      rules:
        deciding-is-pure:
          files: ["**/pkg/internal/snapshot/**", "**/pkg/internal/decide/**", "!$test"]
          deny:
            - pkg: github.com/kubectl-leader/kubectl-leader/pkg/internal/read
            - pkg: github.com/kubectl-leader/kubectl-leader/pkg/internal/act
            - pkg: github.com/kubectl-leader/kubectl-leader/pkg/internal/show
            - pkg: k8s.io/client-go
            - pkg: net/http
            - pkg: os
        output-shows-only-decisions:
          files: ["**/pkg/internal/show/report/**", "**/pkg/internal/show/render/**", "!$test"]
          deny:
            - pkg: github.com/kubectl-leader/kubectl-leader/pkg/internal/read
            - pkg: github.com/kubectl-leader/kubectl-leader/pkg/internal/act
            - pkg: github.com/kubectl-leader/kubectl-leader/pkg/internal/show/exporter
        nothing-ships-test-code:
          files: ["$all", "!$test", "!**/pkg/internal/testing/**", "!**/example-operator/internal/replica/**"]
          deny:
            - pkg: github.com/kubectl-leader/kubectl-leader/pkg/internal/testing
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|NewTimer|NewTicker)$
          msg: what decides reads no clock; pass the time in
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.ReadCloser).Close
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments:
            - allowTypesBefore: "*testing.T,testing.TB"
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unexported-return
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/kubectl-leader/kubectl-leader

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
