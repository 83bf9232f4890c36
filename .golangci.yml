version: "2"

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - exhaustive
    - fatcontext
    - forbidigo
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - godox
    - intrange
    - makezero
    - mirror
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    # Imports point down: ui; live and sim, never each other; input; spec; sched.
    depguard:
      rules:
        sched-is-pure:
          list-mode: strict
          files: ["**/internal/sched/**", "!$test"]
          allow:
            - bytes$
            - cmp$
            - container/
            - encoding/binary$
            - encoding/json$
            - errors$
            - fmt$
            - hash/fnv$
            - iter$
            - maps$
            - math$
            - math/bits$
            - math/rand/v2$
            - slices$
            - sort$
            - strconv$
            - strings$
            - github.com/duly-scheduler/duly/internal/sched/
            - github.com/tidwall/btree$
            - gonum.org/v1/gonum/
        below-ui:
          files: ["**/internal/sched/**", "**/internal/spec/**", "**/internal/input/**", "**/internal/live/**", "**/internal/sim/**"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/ui, desc: "ui is the top layer" }
        below-live:
          files: ["**/internal/sched/**", "**/internal/spec/**", "**/internal/input/**", "**/internal/sim/**"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/live, desc: "only ui imports live" }
        below-sim:
          files: ["**/internal/sched/**", "**/internal/spec/**", "**/internal/input/**", "**/internal/live/**"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/sim, desc: "only ui imports sim" }
        below-input:
          files: ["**/internal/sched/**", "**/internal/spec/**", "!$test"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/input, desc: "input reads text into spec, not the reverse" }
        below-spec:
          files: ["**/internal/sched/**"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/spec, desc: "sched imports nothing else of ours" }
        # Inside sched: model; timeline and forecast; policy; core.
        below-core:
          files: ["**/internal/sched/**", "!**/internal/sched/core/**", "!$test"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/sched/core, desc: core is the top of sched }
        below-policy:
          files: ["**/internal/sched/timeline/**", "**/internal/sched/forecast/**"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/sched/policy, desc: "policies use timeline and forecast, not the reverse" }
        model:
          files: ["**/internal/sched/model/**"]
          list-mode: lax
          allow:
            - github.com/duly-scheduler/duly/internal/sched/model$
          deny:
            - { pkg: github.com/duly-scheduler/duly/, desc: model is the bottom layer }
        core-plans-nothing:
          files: ["**/internal/sched/core/**", "!$test"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/sched/policy/catalog, desc: "the core never knows which policy it has" }
            - { pkg: github.com/duly-scheduler/duly/internal/sched/policy/promise, desc: "the core never knows which policy it has" }
            - { pkg: github.com/duly-scheduler/duly/internal/sched/policy/queue, desc: "the core never knows which policy it has" }
            - { pkg: github.com/duly-scheduler/duly/internal/sched/policy/papers, desc: "the core never knows which policy it has" }
            - { pkg: github.com/duly-scheduler/duly/internal/sched/timeline, desc: "the core plans nothing" }
            - { pkg: github.com/duly-scheduler/duly/internal/sched/forecast, desc: "the core plans nothing" }
        # Inside live: the daemon; its services; link; drivers and runners.
        below-daemon:
          files: ["**/internal/live/**", "!**/internal/live/daemon/**", "!$test"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/live/daemon, desc: "a service sees the daemon only as loop.Loop" }
        no-concrete-driver:
          files: ["**/internal/live/daemon/**", "**/internal/live/link/**", "**/internal/live/submit/**", "**/internal/live/dispatch/**", "**/internal/live/query/**", "**/internal/live/sites/**", "**/internal/live/series/**", "**/internal/live/notice/**", "**/internal/live/gc/**", "**/internal/live/auth/**", "!$test"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/live/driver/, desc: "the daemon is handed its drivers" }
        at-the-site:
          files: ["**/internal/live/driver/**", "**/internal/live/runner/**", "**/internal/live/spool/**", "**/internal/live/files/**", "**/internal/live/link/**", "!$test"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/live/store, desc: "only the daemon and its services know the store" }
            - { pkg: github.com/duly-scheduler/duly/internal/live/loop, desc: "only the services know the loop" }
        # Inside ui, only the server and the commands that run a daemon reach into live.
        api-only:
          files: ["**/internal/ui/api/**", "**/internal/ui/client/**", "**/internal/ui/web/**", "**/internal/ui/text/**", "**/internal/ui/chart/**", "!$test"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/live, desc: "this package knows the daemon only through the API" }
            - { pkg: github.com/duly-scheduler/duly/internal/sched/core, desc: "this package knows the daemon only through the API" }
        cli:
          files: ["**/internal/ui/cli/**", "!$test"]
          deny:
            - { pkg: github.com/duly-scheduler/duly/internal/live/store, desc: "the API is the command line's only way in" }
            - { pkg: github.com/duly-scheduler/duly/internal/sched/core, desc: "the API is the command line's only way in" }

    # What the packages that sched may import still offer of I/O and global state.
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(fmt\.(Print|Fprint|Scan|Fscan).*|print|println)$
          msg: sched does no I/O
        - pattern: ^rand\.(ExpFloat64|Float(32|64)|U?[Ii]nt(32|64)?N?|N|NormFloat64|Perm|Shuffle)$
          pkg: ^math/rand
          msg: sched draws only from a seeded source

    errcheck:
      exclude-functions:
        - (*database/sql.Tx).Rollback
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    govet:
      enable: [nilness, sortslice, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,*testing.B,testing.TB" }]
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unexported-return
        - name: var-naming
    usetesting:
      os-mkdir-temp: false # a socket's path must be shorter than t.TempDir's

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^internal/sched/
      - linters: [forbidigo]
        path: _test\.go$

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
