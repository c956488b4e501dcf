#!/bin/sh
# Builds clusterctl and Cluster API's three managers from the Go module proxy: install-cluster-api.sh VERSION FOLDER
set -eu
version=$1
mkdir -p "$2"
folder=$(cd "$2" && pwd)
module=sigs.k8s.io/cluster-api

install() {
  [ -x "$folder/$1" ] && return
  echo "Building $1 $version into $folder"
  # Optimisation and debug data take much of the build time, and these programs only run for a test.
  CGO_ENABLED=0 GOGC=400 GOBIN="$folder/staging" go install -gcflags='all=-N -l -dwarf=false' \
    -ldflags="-s -w -X $module/version.gitVersion=$version" "$module$2@$version"
  mv "$folder"/staging/* "$folder/$1"
}

install clusterctl /cmd/clusterctl
install core ''
install bootstrap /bootstrap/kubeadm
install control-plane /controlplane/kubeadm
