#!/usr/bin/env bash
# Packs built programs with the libraries they need, for a GPU host that has no VTK or ParaView.
#
#   Tools/pack-for-host.sh OUT.tar.gz BUILD/bin/PROGRAM... [BUILD/lib/MODULE.so...]
#
# There: tar xf OUT.tar.gz && export LD_LIBRARY_PATH=$PWD/lib:$LD_LIBRARY_PATH && bin/PROGRAM
set -euo pipefail
archive=$(realpath -m "${1:?usage: $0 OUT.tar.gz PROGRAM...}")
shift
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/bin" "$stage/lib"
cp "$@" "$stage/bin"

# The C library is always the host's own.
ldd "$@" | awk '$2 == "=>" && $3 ~ /^\// { print $1, $3 }' | sort -u -k1,1 |
  grep -Ev '^lib(c|m|dl|rt|pthread|resolv|util)\.so' |
  while read -r name path; do cp -L "$path" "$stage/lib/$name"; done
strip --strip-unneeded "$stage"/bin/* "$stage"/lib/*
tar -C "$stage" -c bin lib | gzip -4 >"$archive"
du -h "$archive"
