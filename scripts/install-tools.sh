#!/bin/sh
# Installs the programs of environment.yml into .tools.
set -eu

for installer in micromamba mamba conda; do
  if command -v "$installer" >/dev/null 2>&1; then
    echo "Installing Node, etcd, kube-apiserver, kubectl and moto into .tools with $installer"
    rm -rf .tools
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true exec "$installer" env create --quiet --prefix "$PWD/.tools" --file environment.yml
  fi
done

echo "Capstan installs its toolchain from conda-forge, and needs micromamba, mamba or conda on PATH." >&2
echo "See https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
exit 1
