# shellcheck shell=bash
# What each program of the manual does when the tests type it. Nothing here reaches a cluster or a registry.
set -euo pipefail

export KUBECONFIG=/dev/null
export REGISTRY=registry.example VERSION=0.0.0 BILLING_API_KEY=key RECEIVER_API_KEY=key

# A program that this file does not name is not found, so a page cannot run one by accident.
# shellcheck disable=SC2123
programs=$PATH PATH=/nonexistent

real() {
  local PATH=$programs
  case $1 in
    helm | kubectl) PATH=$("$REPOSITORY/hack/tool" "$1"):$PATH ;;
  esac
  command "$@"
}

# parses PROGRAM ARGUMENT... has the real program check the command's name and flags, and do nothing more.
parses() {
  local help
  help=$(real "$@" --help)
  if [[ $help == *'Available Commands'* && ${3:--} != -* ]]; then
    echo "$*: there is no such command" >&2
    return 1
  fi
}

# serve TEXT COMMAND... starts a command that never ends by itself, as in another terminal, and waits for TEXT.
serve() {
  local PATH=$programs log
  log=$(mktemp serve.XXXXXX)
  env "${@:2}" >>"$log" 2>&1 &
  until grep -q "$1" "$log"; do
    kill -0 $! || { cat "$log" && return 1; }
    sleep 0.1
  done
  servers="$! $servers"
}

stop() {
  local pid stopping=$servers
  servers=
  for pid in $stopping; do
    kill "$pid"
    wait "$pid"
  done
}
servers=
trap stop EXIT

millrace() {
  [[ $1 != run ]] || stop # the flow before it may have the same data directory
  case "$*" in
    run*--until-idle*) real millrace "$@" ;;
    run*) serve 'The flow is running' millrace "$@" ;;
    ui*--data-dir*) serve http:// millrace "$@" ;;
    *--data-dir*) real millrace "$@" ;;
    status* | queue* | provenance* | state* | ui*) parses millrace "$@" ;;
    *) real millrace "$@" ;;
  esac
}

kubectl() {
  if [[ $1 == kustomize ]]; then real kubectl "$@"; else parses kubectl "$@"; fi
}

# An install is rendered too, which checks its values against the chart's schema.
helm() {
  local word words=()
  case $1 in
    template) real helm "$@" ;;
    install | upgrade)
      parses helm "$@"
      for word in "${@:2}"; do
        [[ $word == --install || $word == --reuse-values ]] || words+=("${word/*.tgz/charts/millrace}")
      done
      real helm template "${words[@]}" >/dev/null
      ;;
    *) parses helm "$@" ;;
  esac
}

make() { real grep -q "^$1:" "$REPOSITORY/Makefile" || { echo "make $1: there is no such target" >&2 && return 1; }; }

diff() { real diff "$@"; }

# These are not checked.
for program in curl git go hack/cluster keytool shasum skopeo tar; do
  eval "$program() { :; }"
done
