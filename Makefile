# "make help" lists the targets. Tools are fetched on first use into the user's cache, outside the clone.

SHELL := bash
.DEFAULT_GOAL := build
export CGO_ENABLED := 0
# A shared cache replays findings under another checkout's paths, where their nolint comments may be gone.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache

VERSION ?= $(shell awk '$$1 == "appVersion:" { print $$2 }' charts/millrace/Chart.yaml)
REGISTRY ?= localhost
CONTAINER_TOOL ?= docker
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
# A release holds none of the builder's paths. The flag gives every package a second entry in Go's
# build cache, so hack/dev-images, which builds a release for each test run, turns it off.
TRIMPATH ?= true
DIST ?= dist
LDFLAGS = -X millrace.dev/millrace/internal/version.Version=$(VERSION)

.PHONY: build run demo test check-clone integration differential e2e bench bench-operator bench-ready lint generate verify dist images push help

build: ## Build bin/millrace
	go build -ldflags '$(LDFLAGS)' -o bin/millrace ./cmd/millrace

run: build ## Run the quick-start flow here, with no cluster
	@data=$$(mktemp -d) && trap 'rm -rf "$$data"' EXIT && \
		(set -x && bin/millrace run examples/quickstart --until-idle --data-dir "$$data")

demo: ## Install Millrace on a throwaway cluster and run a flow on it
	hack/cluster run hack/demo

test: ## Run every test that needs no kubelet and no other server
	KUBEBUILDER_ASSETS=$${KUBEBUILDER_ASSETS:-$$(hack/tool envtest)} && export KUBEBUILDER_ASSETS && go test ./...
	go test -C examples/custom-worker ./...
	CGO_ENABLED=1 go test -race ./runtime/engine/... ./runtime/store/...

check-clone: ## Run the README's first commands in a clone of the last commit
	hack/check-clone

integration: build ## Test against real databases, brokers and other servers, on loopback
	go test -tags integration -count 1 -run '^TestIntegration' -timeout 15m \
		$$(git grep --untracked -l '^//go:build integration' -- '*_test.go' | xargs -n 1 dirname | sort -u | sed 's|^|./|')

differential: ## Compare processors with NiFi's own; DIFFERENTIAL_ARGS passes flags
	go test -C test/differential -tags differential -count 1 -timeout 30m $(DIFFERENTIAL_ARGS)

e2e: ## Test on a throwaway cluster; E2E_ARGS='-run NAME' picks tests
	go mod download
	hack/conda $$(grep -o 'minio-server=[0-9.]*' test/servers/minio.go) >/dev/null
	hack/cluster run go test -tags e2e -count 1 -timeout 30m -parallel 4 -v ./test/e2e $(E2E_ARGS)

bench: build ## Measure the reference workloads; BENCH_ARGS passes flags
	go run ./test/bench $(BENCH_ARGS)

bench-operator: ## Measure one operator's memory and writes with 1,000 flows (Linux)
	KUBEBUILDER_ASSETS=$${KUBEBUILDER_ASSETS:-$$(hack/tool envtest)} \
		go test -run '^$$' -bench ThousandFlows -benchtime 1x ./controllers

bench-ready: ## Time "kubectl apply" to Ready on a throwaway cluster
	hack/cluster run go test -tags e2e,bench -count 1 -run ApplyToReady -v ./test/e2e

lint: ## Lint the Go, Python and JavaScript code, the scripts, the workflows and the chart
	"$$(hack/tool golangci-lint)/golangci-lint" run
	lint="$$(hack/tool golangci-lint)/golangci-lint" && cd examples/custom-worker && "$$lint" run
	"$$(hack/tool ruff)/ruff" check --quiet
	"$$(hack/tool ruff)/ruff" format --quiet --check --exclude '*.md'
	"$$(hack/tool mypy)/mypy" --strict
	"$$(hack/tool tsc)/tsc" --project internal/ui
	"$$(hack/tool shellcheck)/shellcheck" $$(grep -rl '^#!/usr/bin/env bash' .ci hack) test/manual/testdata/*.bash
	PATH=$$(hack/tool shellcheck):$$PATH "$$(hack/tool actionlint)/actionlint"
	"$$(hack/tool helm)/helm" lint --strict --quiet charts/millrace

generate: ## Regenerate code, CRDs, RBAC, config/ and the reference docs
	hack/generate-manifests
	go generate ./...

verify: ## Fail if "make generate" changes anything
	@sums() { find api charts config docs -type f -exec cksum {} + | sort -k 3; } && \
		before=$$(sums) && $(MAKE) --no-print-directory generate && \
		{ diff <(echo "$$before") <(sums) || { echo 'These files were stale. Commit them as they are now.'; false; }; }

dist: ## Build a release in dist/, for PLATFORMS, with images named for REGISTRY
	rm -f '$(DIST)'/millrace[-_]*.{tar.gz,zip,oci.tar,tgz}
	VERSION='$(VERSION)' REGISTRY='$(REGISTRY)' PLATFORMS='$(PLATFORMS)' TRIMPATH='$(TRIMPATH)' LDFLAGS='$(LDFLAGS)' hack/dist '$(DIST)'

images: ## Build REGISTRY/millrace-operator, millrace-worker and millrace-worker-python
	$(CONTAINER_TOOL) build --target operator --build-arg VERSION=$(VERSION) --tag $(REGISTRY)/millrace-operator:$(VERSION) .
	$(CONTAINER_TOOL) build --target worker --build-arg VERSION=$(VERSION) --tag $(REGISTRY)/millrace-worker:$(VERSION) .
	$(CONTAINER_TOOL) build --target worker-python --build-arg VERSION=$(VERSION) --tag $(REGISTRY)/millrace-worker-python:$(VERSION) .

push: images ## Build the images and push them to REGISTRY
	$(CONTAINER_TOOL) push $(REGISTRY)/millrace-operator:$(VERSION)
	$(CONTAINER_TOOL) push $(REGISTRY)/millrace-worker:$(VERSION)
	$(CONTAINER_TOOL) push $(REGISTRY)/millrace-worker-python:$(VERSION)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-15s %s\n", $$1, $$2 }' Makefile
