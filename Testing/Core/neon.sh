#!/usr/bin/env bash
# Runs classify_check.c for 64-bit Arm under an emulator. Usage: neon.sh SOURCE_FOLDER
set -euo pipefail
if ! command -v aarch64-linux-gnu-gcc qemu-aarch64 | wc -l | grep -qx 2; then
  echo "skipped: needs aarch64-linux-gnu-gcc and qemu-aarch64"
  exit 77
fi
program=$(mktemp)
trap 'rm -f "$program"' EXIT
cd "$1/Kernels"
aarch64-linux-gnu-gcc -O2 -Wall -Wextra -Werror -static -D_GNU_SOURCE \
  -I . -I include ../Testing/Core/classify_check.c volume/classify.c runtime/system.c \
  runtime/types.c platform/*.c -o "$program"
qemu-aarch64 "$program" | grep -x "neon: 0 failures"
