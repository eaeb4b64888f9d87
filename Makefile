# `make help` lists the targets.

GO      ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS  = -X github.com/kubectl-leader/kubectl-leader/pkg/cli.version=$(VERSION)

# Where `go install` puts programs. Set BINDIR to install elsewhere.
BINDIR ?= $(or $(shell $(GO) env GOBIN),$(firstword $(subst :, ,$(shell $(GO) env GOPATH)))/bin)

# The race detector needs cgo, and so a C compiler. CI must not do without it.
HAVE_CGO = $(shell [ "$$($(GO) env CGO_ENABLED)" = 1 ] && command -v $(firstword $(shell $(GO) env CC)))
RACE    ?= $(if $(or $(CI),$(HAVE_CGO)),-race)

# Tests keep real time, so packages take turns instead of starving each other's
# electors. Within a package they mostly wait, so more can run than there are cores.
PACKAGES  ?= ./...
TESTFLAGS ?= -p 1 -parallel 8

GOLANGCI_LINT_VERSION = 2.12.2
GOLANGCI_LINT ?= $(GO) run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)

# Every build tag in the project, so that no file escapes the linters.
BUILD_TAGS = interop

.PHONY: build install control-plane test lint help

build: ## Build bin/kubectl-leader
	$(GO) build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/kubectl-leader

install: ## Install the plugin in Go's bin folder, or in BINDIR
	GOBIN='$(BINDIR)' $(GO) install -ldflags '$(LDFLAGS)' ./cmd/kubectl-leader
	@case ":$$PATH:" in \
	*':$(BINDIR):'* | *':$(BINDIR)/:'*) echo 'Installed. Try: kubectl leader ls -A' ;; \
	*) echo 'Installed in $(BINDIR), but kubectl looks for plugins only on the PATH.'; \
	   echo 'Run this, and add it to your shell profile:'; \
	   echo '  export PATH="$$PATH:$(BINDIR)"' ;; \
	esac

control-plane: ## Build the lab's etcd and Kubernetes once, unless KUBEBUILDER_ASSETS is set
	@$(GO) run ./pkg/internal/lab/prepare >/dev/null

test: control-plane ## Run all tests, or those of PACKAGES
	$(GO) test $(RACE) $(TESTFLAGS) $(PACKAGES)

lint: ## Run go vet and golangci-lint
	$(GO) vet -tags '$(BUILD_TAGS)' $(PACKAGES)
	$(GOLANGCI_LINT) run --build-tags '$(BUILD_TAGS)' $(PACKAGES)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
