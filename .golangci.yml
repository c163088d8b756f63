version: "2"
run:
  build-tags: [e2e, integration, bench, differential]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    forbidigo:
      forbid:
        - {pattern: '^rapid\.(Make)?Check$', msg: 'use seeded.Check, which runs the same cases every time'}
    misspell:
      ignore-rules: [mosquitto]
    depguard:
      rules:
        runtime:
          files: ["**/runtime/**", "!**/runtime/cluster/**", "!$test"]
          deny:
            - {pkg: k8s.io, desc: "within runtime, only cluster talks to Kubernetes"}
            - {pkg: sigs.k8s.io/controller-runtime, desc: "within runtime, only cluster talks to Kubernetes"}
            - {pkg: millrace.dev/millrace/api, desc: the runtime knows nothing of the custom resources}
            - {pkg: millrace.dev/millrace/controllers, desc: imports point from the controllers to the runtime}
        engine:
          files: ["**/runtime/engine/**", "**/runtime/store/**", "**/runtime/flow/**", "**/runtime/component/*.go", "!$test"]
          deny:
            - {pkg: millrace.dev/millrace/runtime/processors, desc: the engine knows no processor}
            - {pkg: millrace.dev/millrace/runtime/services, desc: the engine knows no service}
            - {pkg: millrace.dev/millrace/runtime/builtin, desc: the engine knows no component}
        components:
          files: ["**/runtime/processors/**", "**/runtime/services/**", "**/runtime/component/*.go", "!$test"]
          deny:
            - {pkg: millrace.dev/millrace/runtime/engine, desc: components use only the SDK}
            - {pkg: millrace.dev/millrace/runtime/store, desc: components use only the SDK}
            - {pkg: millrace.dev/millrace/runtime/flow, desc: components use only the SDK}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [millrace.dev/millrace]
