# `make help` lists the targets.

GO      ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)

# The plugin is built as .goreleaser.yaml builds it.
RELEASE_FLAGS = -trimpath -ldflags '-s -w -X github.com/kubectl-leader/kubectl-leader/pkg/cli.version=$(VERSION)'

# Where `go install` puts programs. Set BINDIR to install elsewhere.
BINDIR ?= $(or $(shell $(GO) env GOBIN),$(firstword $(subst :, ,$(shell $(GO) env GOPATH)))/bin)

# The race detector needs cgo, and so a C compiler. CI must not do without it.
HAVE_CGO = $(shell [ "$$($(GO) env CGO_ENABLED)" = 1 ] && command -v $(firstword $(shell $(GO) env CC)))
RACE    ?= $(if $(or $(CI),$(HAVE_CGO)),-race)

# Tests keep real time, so packages take turns instead of starving each other's
# electors. Within a package they mostly wait, so more can run than there are cores.
PACKAGES  ?= ./...
TESTFLAGS ?= -p 1 -parallel 8 -timeout 20m

# These need no control plane.
UNIT_PACKAGES = ./cmd/... ./pkg/cli/... ./pkg/lock/... ./pkg/elect/internal/... \
	$(addprefix ./pkg/internal/,$(addsuffix /...,snapshot read decide act show testing/e2e/cases testing/e2e/promises))

# The tests on real nodes. NODEFLAGS are for the first package.
NODE_PACKAGES = ./pkg/internal/testing/e2e/nodes $(if $(NODEFLAGS),,./pkg/internal/testing/lab/nodelab)

# What needs controller-runtime is in modules of its own. They are checked along with
# ./..., and left out if PACKAGES names less.
MANAGER       = pkg/elect/ctrlelect
OPERATOR      = pkg/elect/example-operator
WITH_OPERATOR = $(filter ./...,$(PACKAGES))

GOLANGCI_LINT_VERSION = 2.12.2
GOLANGCI_LINT ?= $(GO) run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

# Every build tag in the project, so that no file escapes the linters.
BUILD_TAGS = interop,nodes,release

.PHONY: build install control-plane demo sandbox test test-unit test-newest test-nodes interop lint cross docs release-check
.PHONY: bench-yield bench-failover bench-elect bench-scale bench-files help

build: ## Build bin/kubectl-leader
	CGO_ENABLED=0 $(GO) build $(RELEASE_FLAGS) -o bin/ ./cmd/kubectl-leader

install: ## Install the plugin in Go's bin folder, or in BINDIR
	CGO_ENABLED=0 GOBIN='$(BINDIR)' $(GO) install $(RELEASE_FLAGS) ./cmd/kubectl-leader
	ln -sf kubectl-leader '$(BINDIR)/kubectl_complete-leader'
	@case ":$$PATH:" in \
	*':$(BINDIR):'* | *':$(BINDIR)/:'*) echo 'Installed. Try: kubectl leader ls -A' ;; \
	*) echo 'Installed in $(BINDIR), but kubectl looks for plugins only on the PATH.'; \
	   echo 'Run this, and add it to your shell profile:'; \
	   echo '  export PATH="$$PATH:$(BINDIR)"' ;; \
	esac

control-plane: ## Build the lab's etcd and Kubernetes once, unless KUBEBUILDER_ASSETS is set
	@$(GO) run ./pkg/internal/testing/lab/prepare >/dev/null

demo: ## Show the plugin at work on a throwaway control plane
	@$(GO) run ./pkg/internal/testing/demo

sandbox: ## Keep that control plane running, to try things on
	@$(GO) run ./pkg/internal/testing/demo -sandbox

test: control-plane ## Run all tests, or those of PACKAGES
	$(GO) test $(RACE) $(TESTFLAGS) $(PACKAGES)
	$(if $(WITH_OPERATOR),$(GO) -C $(MANAGER) test $(RACE) $(TESTFLAGS) ./...)
	$(if $(WITH_OPERATOR),$(GO) -C $(OPERATOR) test $(RACE) $(TESTFLAGS) ./...)

test-unit: ## Run the tests that need no control plane, in under a minute
	$(GO) test $(UNIT_PACKAGES)

# The tag gives Kubernetes 0.37 the FieldsV1 of 0.38, which needs a newer Go.
test-newest: export SCAFFOLD_FLAGS = -modfile=newest.mod -tags fieldsv1string
test-newest: control-plane ## Test the libraries with the newest Kubernetes and controller-runtime
	$(GO) -C $(OPERATOR) test $(SCAFFOLD_FLAGS) -vet=off $(TESTFLAGS) ./... \
		$(addprefix github.com/kubectl-leader/kubectl-leader/pkg/,elect lock)

test-nodes: ## Test on real kubelets, as root; see CONTRIBUTING.md for NODEFLAGS
	NODE_TOOLS=$${NODE_TOOLS:-$$(.ci/node-tools)} && export NODE_TOOLS && \
		$(GO) test -tags nodes -count=1 -p 1 -parallel 16 -timeout 2h -v $(NODE_PACKAGES) $(NODEFLAGS)

interop: ## Test against other people's electors, the last release and promtool; see CONTRIBUTING.md
	GO='$(GO)' .ci/interop

lint: ## Run go vet and golangci-lint
	$(GO) vet -tags '$(BUILD_TAGS)' $(PACKAGES)
	$(GOLANGCI_LINT) run --build-tags '$(BUILD_TAGS)' $(PACKAGES)
	$(if $(WITH_OPERATOR),cd $(MANAGER) && $(GO) vet ./... && $(GOLANGCI_LINT) run ./...)
	$(if $(WITH_OPERATOR),cd $(OPERATOR) && $(GO) vet ./... && $(GOLANGCI_LINT) run ./...)

cross: ## Check that the plugin and the libraries compile for Windows
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 $(GO) build -trimpath ./cmd/kubectl-leader ./pkg/lock ./pkg/elect

docs: ## Regenerate docs/commands.md
	$(GO) test ./pkg/cli -run TestReference -update

release-check: control-plane ## Release HEAD into a temporary folder, install it and use it; see CONTRIBUTING.md
	$(GO) test -tags release -count=1 -timeout 1h -v ./pkg/internal/testing/e2e/release

bench-yield: ## Compare yield with the hand-made ways of moving a leader
	$(GO) run ./pkg/internal/testing/bench/yield

bench-failover: ## Make 1,000 handovers on real kubelets with auto-release and --evict, as root
	$(MAKE) test-nodes NODEFLAGS='-run "TestHandovers|TestAudit" -parallel 64 -handovers 1000 $(NODEFLAGS)'

bench-elect: ## Compare pkg/elect with client-go's elector
	$(GO) run ./pkg/internal/testing/bench/elect

bench-scale: ## Time the commands beside kubectl on a large cluster
	$(GO) run ./pkg/internal/testing/bench/scale $(BENCHFLAGS)

bench-files: ## Measure the reading of 500 MB dumps
	$(GO) run ./pkg/internal/testing/bench/files

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
