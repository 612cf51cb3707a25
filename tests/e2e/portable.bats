#!/usr/bin/env bats
# What differs on other systems, as far as stand-ins for their tools can show it.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir tools
    unset "${!AFL_@}"
}

# command_for VERSION [OPTION]...: what `fuzz` would run with that AFL++.
command_for() {
    printf '#!/bin/sh\necho "afl-fuzz++%s based on afl"\n' "$1" >tools/afl-fuzz
    chmod +x tools/afl-fuzz
    PATH=$PWD/tools:$PATH callfuzz fuzz work --dry-run "${@:2}"
}

@test "each version of AFL++ gets the variables and the flags that it knows" {
    build_own 'int twice(int n);' 'int twice(int n) { return n > 9 ? 0 : 2 * n; }'
    [[ $(command_for 4.00c) != *AFL_SYNC_TIME* ]]
    contains "$(command_for 4.01c)" AFL_SYNC_TIME=1
    [[ $(command_for 4.33c) != *FRAMESHIFT* ]]
    contains "$(command_for 4.40c)" AFL_FRAMESHIFT_DISABLE=1
    contains "$(command_for 5.03c --afl '-L -t 77')" '-p fast -L -t 77'
    [[ $(command_for 5.03c --afl '-L -t 77') != *'-t 1000'* ]]
    run -2 command_for 5.03c --afl -r
    contains "$output" '-r without its value'
}

@test "a machine's own AFL_TRY_AFFINITY does not override the one core that was given" {
    build_own 'int twice(int n);' 'int twice(int n) { return n > 9 ? 0 : 2 * n; }'
    # shellcheck disable=SC2016 # It is a script.
    printf '#!/bin/sh\necho "try=$AFL_TRY_AFFINITY no=$AFL_NO_AFFINITY" >%s/seen\n' "$PWD" >tools/afl-fuzz
    chmod +x tools/afl-fuzz
    AFL_TRY_AFFINITY=1 PATH=$PWD/tools:$PATH run taskset -c 0 "$CALLFUZZ" fuzz work -V 1
    [[ $(<seen) == 'try= no=1' ]]
}

@test "the plugin for QEMU 11.1 has its interface" {
    cat >host.c <<'END'
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
static void (*on_syscall)(unsigned, int64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                          uint64_t, uint64_t, void *);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void *callback, void *context) {}
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, void *callback, void *context) { on_syscall = callback; }
int main(int argc, char **argv) {
    const char *info = "x86_64";
    void *plugin = dlopen(argv[1], RTLD_LAZY);
    int (*install)(uint64_t, void *, int, char **) = dlsym(plugin, "qemu_plugin_install");
    if (*(int *)dlsym(plugin, "qemu_plugin_version") == 7 && install(1, &info, 0, NULL) == 0)
        on_syscall(0, 0x7ace, 4, 42, 0, 0, 0, 0, 0, 0, NULL); // The harness asks it to exit with 42.
    return 1;
}
END
    cc -rdynamic host.c -ldl -o host
    run -42 ./host "${CALLFUZZ%/*}/runtime/qemu-plugin-7.so"
    run -1 ./host "${CALLFUZZ%/*}/runtime/qemu-plugin.so"
}

@test "a reproducer names its standard, as a header cannot define bool in C23" {
    build_own 'typedef int bool; bool truth(void);' 'bool truth(void) { return 1; }' -std=gnu17
    echo 'call truth ()' >a.txt
    callfuzz export work a.txt | sed -n 2p | grep -- ' -std=gnu17 '
}

@test "a harness with AddressSanitizer has a fixed address" {
    AFL_USE_ASAN=1 build_own 'int twice(int n);' 'int twice(int n) { return n > 9 ? 0 : 2 * n; }'
    readelf -h work/harness | grep 'Type: *EXEC'
}

@test "missing packages are named as each system knows them" {
    local system advice
    while IFS='|' read -r system advice; do
        printf '%b\n' "$system" >os-release
        OS_RELEASE=os-release CC=false run -1 "$ROOT/scripts/packages.sh" check build
        contains "$output" "$advice"
    done <<'END'
ID=ubuntu\nID_LIKE=debian|apt-get install build-essential libxxhash-dev
ID=fedora|dnf install gcc-c++ xxhash-devel
ID=manjaro\nID_LIKE="arch"|pacman -S base-devel xxhash
ID=alpine|counterparts of these Debian packages: build-essential
END
}
