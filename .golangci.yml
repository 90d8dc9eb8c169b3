version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, nolintlint, rowserrcheck, unconvert]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, golines]
  settings:
    golines:
      max-len: 120
      tab-len: 1
      reformat-tags: false
