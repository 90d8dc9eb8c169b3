version: 2
project_name: gavel

builds:
  - main: ./cmd/gavel
    env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/gavel-eval/gavel/internal/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    # By extension, so that no store or .env that a run left in an example can be shipped.
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - ARCHITECTURE.md
      - CONTRIBUTING.md
      - docs
      - examples/ci/*.yml
      - examples/rag-bot/*.{md,py,yaml}
      - examples/rag-bot/policies
      - examples/support-agent/*.{jsonl,md,py,yaml}
      - examples/tool-agent/*.{json,md,mjs,yaml}

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  draft: true
