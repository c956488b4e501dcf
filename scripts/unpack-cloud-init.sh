#!/bin/sh
# Unpacks Debian's cloud-init and its libraries into .tools/cloud-init, for the tests of the boot stub.
# Nothing is installed: an installed cloud-init would configure this machine at its next boot.
set -eu

target="$PWD/.tools/cloud-init"
[ -d "$target" ] && exit 0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

apt-get download --quiet cloud-init python3-certifi python3-chardet python3-charset-normalizer python3-configobj \
  python3-idna python3-jinja2 python3-json-pointer python3-jsonpatch python3-markupsafe python3-requests python3-six \
  python3-urllib3 python3-yaml
for package in ./*.deb; do dpkg-deb --extract "$package" root; done
mv root/usr/lib/python3/dist-packages "$target"
