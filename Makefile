.PHONY: test sweep race release lint bench bench-table test-live record-demo

test:
	go test -parallel 5 ./...

# Runs every fault with every grader in every way. `make test` runs each pair of them.
sweep:
	go test -count 1 ./e2e/sweep -whole

# Runs the race detector wherever goroutines share work, with the browser tests on PostgreSQL.
race:
	go test -race -timeout 30m . ./internal/call ./internal/store ./internal/target ./internal/llm/provider
	go test -race -timeout 30m ./e2e -run 'TestATrace|TestScenarios/^(agents|monitor|run|serve|variants)$$'
	GAVEL_TEST_STORE=postgres go test -race -timeout 30m ./internal/web -run Browser

# Checks, before a release, that the archive and the wheel of every platform build.
release: race
	scripts/release.sh

lint:
	go vet -tags live ./...
	golangci-lint run --build-tags live

# The size that is skipped writes tens of gigabytes: choose it by name.
bench:
	go test -run '^$$' -bench . -skip 'Matrix/^100000_20KB' -benchmem -timeout 0 ./...

# Prints the main table of docs/performance.md, with promptfoo, DeepEval and Inspect AI, which it installs. It needs Linux.
bench-table:
	go run ./bench/table

# Judges the example with a real local model. See docs/local-models.md.
test-live:
	scripts/live/run.sh

# Records the demo's replies from the two models that its script names, which must be served.
record-demo:
	scripts/live/record-demo.sh
