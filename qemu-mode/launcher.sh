#!/bin/sh
# Stands in for AFL++'s afl-qemu-trace: runs a campaign's harness under stock QEMU, with callfuzz's
# plugin. AFL++ finds it when AFL_PATH names this folder.
case $0 in
*/*) trace=${0%/*}/trace ;;
*) trace=./trace ;;
esac
if [ "${1:-}" = -- ]; then
    shift
fi
if [ ! -x "$trace/qemu" ]; then
    echo "the emulator that $trace/qemu leads to is gone; install it (Debian: qemu-user)," \
        "or run 'callfuzz build' again" >&2
    exit 2
fi
if [ -e "$trace/root" ]; then
    set -- -L "$trace/root" "$@"
fi
# In QEMU's options a comma is written twice.
plugin='' rest=$trace/plugin.so
while [ "${rest#*,}" != "$rest" ]; do
    plugin=$plugin${rest%%,*},, rest=${rest#*,}
done
# The C library's versions for wide vectors and for `rep movsb` are the slowest ones to emulate.
# The other three variables leave the harness room for its own.
exec "$trace/qemu" -plugin "file=$plugin$rest" -E _1= -E _2= -E _3= \
    -E GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2:glibc.cpu.x86_rep_movsb_threshold=0x7fffffff:glibc.cpu.x86_rep_stosb_threshold=0x7fffffff \
    "$@"
