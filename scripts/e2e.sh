#!/bin/sh
# Runs test/e2e with the real Cluster API programs; docs/e2e.md lists the variables.
# The first argument names the suite, cluster-api or capa. The others go to vitest.
set -eu
version=v1.13.4
module=sigs.k8s.io/cluster-api

suite=$1
shift

fail() {
  echo "$1" >&2
  exit 1
}

build() {
  [ -x "$CLUSTER_API_BIN/$1" ] && return
  echo "Building Cluster API $version: $1"
  # Optimisation and debug data take much of the build time, and these programs only run for a test.
  CGO_ENABLED=0 GOGC=400 GOBIN="$CLUSTER_API_BIN/staging" go install -gcflags='all=-N -l -dwarf=false' \
    -ldflags="-s -w -X $module/version.gitVersion=$version" "$module$2@$version" ||
    fail "Could not build $1. Install Go, or set CLUSTER_API_BIN."
  mv "$CLUSTER_API_BIN"/staging/* "$CLUSTER_API_BIN/$1"
}

if [ "$suite" = capa ] && ! { [ -x "${CAPA_MANAGER:-}" ] && [ -d "${CAPA_RELEASE:-}" ]; }; then
  fail "CAPA_MANAGER must name CAPA's manager binary, and CAPA_RELEASE its release folder; see docs/e2e.md."
fi
[ -d "${CLUSTER_API_REPOSITORY:-}/cluster-api" ] ||
  fail "CLUSTER_API_REPOSITORY must name a folder with Cluster API's components; see docs/e2e.md."

if [ -z "${CLUSTER_API_BIN:-}" ]; then
  export CLUSTER_API_BIN="$PWD/.tools/cluster-api-$version"
  build clusterctl /cmd/clusterctl
  build core ''
  build bootstrap /bootstrap/kubeadm
  build control-plane /controlplane/kubeadm
fi

vitest run --config test/e2e/vitest.config.ts --dir "test/e2e/$suite" "$@"
