# Libraries without instrumentation, under QEMU and e9patch, and the choice of a back end.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    header=$ROOT/examples/query.h
    cc -O2 -s -fPIC -shared "$ROOT/examples/query.c" -o libquery.so
    unset "${!AFL_@}"
}

need_e9() {
    command -v e9tool >/dev/null || skip "e9patch's e9tool is not on PATH, and Debian has no package of it"
}

# build BACKEND [OPTIONS]
build() {
    callfuzz build -o work -H "$header" -l ./libquery.so --backend "$@"
}

# An empty PATH but for the given tools, and those that every build needs.
only_tools() {
    mkdir tools
    local tool
    for tool in afl-clang-fast clang ld as "$@"; do
        ln -s "$(command -v "$tool")" tools/
    done
}

# count_processes PROGRAM_TEXT: those that QEMU sees, while the program runs twenty times.
count_processes() {
    local i
    printf '%b' "$1" >program.txt
    mkdir -p programs
    for i in {1..20}; do
        callfuzz pack work program.txt -o "programs/$i" >&2
    done
    rm -f log
    QEMU_STRACE=1 QEMU_LOG_FILENAME=$PWD/log AFL_PATH=work \
        afl-showmap -Q -C -q -t 5000 -i programs -o map -- work/harness >&2
    grep -aoE '^[0-9]+ ' log | sort -u | wc -l
}

assert_bug_reproduces() {
    run -1 --separate-stderr callfuzz triage work --json
    holds '.[] | select(.verdict == "bug") | .function == "query_parse" and .reproduced' <<<"$output"
    grep query_parse "$(jq -r 'map(select(.verdict == "bug"))[0].reproducer' <<<"$output")"
}

@test "afl-fuzz -Q finds the planted bug in a stripped library, and triage gives a reproducer" {
    need_qemu
    local before
    before=$(cksum libquery.so)
    build qemu
    AFL_PATH=work AFL_BENCH_UNTIL_CRASH=1 AFL_CUSTOM_MUTATOR_ONLY=1 bare_afl_fuzz work -Q -V 120 -s 1
    assert_bug_reproduces
    callfuzz status work --json | holds '.backend == "qemu" and .stability >= 98 and .crashes > 0'
    [[ $(cksum libquery.so) == "$before" ]]
}

@test "a time-out shorter than QEMU's start does not stall the campaign" {
    need_qemu
    build qemu --skip query_parse
    AFL_PATH=work AFL_FORKSRV_INIT_TMOUT=20000 AFL_CUSTOM_MUTATOR_ONLY=1 \
        bare_afl_fuzz work -Q -t 10 -E 3000 -s 1
    callfuzz status work --json | holds '.edges.covered > .edges.covered_by_seeds and .queue > 20'
}

@test "under QEMU a system call of the library's own costs the reset only in a program" {
    need_qemu
    cat >raw.c <<'END'
long raw(void) {
    long result = 39; // getpid
    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11");
    return result;
}
int half(int x) { return x > 4 ? x / 2 : 1; }
END
    echo 'long raw(void); int half(int x);' >raw.h
    echo 'long raw(void); void callfuzz_init(void) { raw(); }' >init.c
    cc -O2 -s -fPIC -shared raw.c -o libraw.so
    callfuzz build -o work -H raw.h -l ./libraw.so --init init.c --backend qemu
    (($(count_processes '<0> load int = 9\ncall half ? (<0>)\n') < 10))
    (($(count_processes 'call raw ? ()\n') >= 20))
}

# Only QEMU 8.2 and later have a vDSO, which the reset must leave alone.
@test "an aarch64 process is reset in place" {
    need_qemu
    aarch64-linux-gnu-gcc -O2 -s -fPIC -shared "$ROOT/examples/query.c" -o libquery.so
    build qemu --cc aarch64-linux-gnu-gcc
    (($(count_processes 'call query_new ? ()\n') < 10))
}

@test "afl-showmap and afl-cmin work under QEMU, and see only the library's tracked calls" {
    need_qemu
    build qemu
    printf 'call query_new ? ()\n' >tracked.txt
    printf 'call query_new ()\n' >untracked.txt
    local name
    for name in tracked untracked; do
        callfuzz pack work $name.txt -o $name
        AFL_PATH=work afl-showmap -Q -r -q -t 9000 -o $name.map -- work/harness $name
    done
    # Three marks of the harness's own; then one for the function, and its few blocks.
    (($(wc -l <untracked.map) <= 3 && $(wc -l <tracked.map) > 4 && $(wc -l <tracked.map) < 12))
    afl-showmap -r -q -t 9000 -o plain.map -- work/harness tracked
    cmp plain.map tracked.map

    cp tracked untracked work/seeds
    AFL_PATH=$PWD/work AFL_ALLOW_TMP=1 afl-cmin -Q -i work/seeds -o few -- work/harness
    [[ ! -e few/untracked ]]
    AFL_PATH=work afl-showmap -Q -C -q -i work/seeds -o all.map -- work/harness
    AFL_PATH=work afl-showmap -Q -C -q -i few -o few.map -- work/harness
    cmp all.map few.map
}

# solves_locks COMPILER BACKEND
solves_locks() {
    "$1" -O2 -s -fPIC -shared "$FIXTURES/locks/locks.c" -o liblocks.so
    callfuzz build -o work -H "$FIXTURES/locks/locks.h" -l ./liblocks.so --cc "$1" --backend "$2"
    fuzz_until all_have_faulted "$FIXTURES/locks/locks.h"
}

@test "under QEMU the mutator gets keywords and the operands of compare instructions" {
    need_qemu
    solves_locks cc qemu
}

@test "an aarch64 library's comparisons are solved too" {
    need_qemu
    solves_locks aarch64-linux-gnu-gcc qemu
}

@test "-Q -c 0 stops with the remedy" {
    need_qemu
    build qemu
    AFL_PATH=work run -2 bare_afl_fuzz work -Q -c 0 -V 60
    contains "$output" 'leave out -c'
}

@test "an aarch64 library is fuzzed through a cross compiler, with its own layout of types" {
    need_qemu
    aarch64-linux-gnu-gcc -O2 -s -fPIC -shared "$ROOT/examples/query.c" -o libquery.so
    run -2 build auto
    contains "$output" 'add --cc aarch64-linux-gnu-gcc'
    printf '#include <sys/stat.h>\nstruct sized { struct stat status; };\n' >sized.h
    AFL_BENCH_UNTIL_CRASH=1 run -1 callfuzz fuzz -o work -H "$header" -H sized.h -l ./libquery.so \
        --cc aarch64-linux-gnu-gcc -V 240 -s 1
    assert_bug_reproduces
    grep aarch64-linux-gnu-gcc work/findings/*/repro.c
    holds '.types[] | select(.name == "struct sized") | .size == 128' work/api.json
}

@test "a system library is fuzzed by one command, and an archive too" {
    need_qemu
    run callfuzz fuzz -o work --pkg zlib -H zlib.h --only 'compress*' --backend qemu -V 4
    ((status < 2))
    callfuzz status work --json | holds '.functions.reached == 3 and .executions > 0'
    cc -O2 -c "$ROOT/examples/query.c" && ar rcs libquery.a query.o
    callfuzz build -o static -H "$header" -l ./libquery.a
    callfuzz status static --json | holds '.backend == "qemu" and .edges.covered_by_seeds > 20'
}

@test "auto says which back end it takes and why, or what to install" {
    need_qemu
    only_tools qemu-x86_64
    PATH=$PWD/tools run -0 build auto
    contains "$output" 'back end is native, as the library has no AFL++ instrumentation, and it is a shared'
    cc -O2 -c "$ROOT/examples/query.c" && ar rcs libquery.a query.o
    PATH=$PWD/tools run -0 callfuzz fuzz -o other -H "$header" -l ./libquery.a --dry-run
    contains "$output" "AFL_PATH=$PWD/other afl-fuzz"
    contains "$output" ' -Q '
    rm tools/qemu-x86_64
    PATH=$PWD/tools run -2 callfuzz build -o other -H "$header" -l ./libquery.a
    contains "$output" 'native: only shared libraries can be rewritten'
    contains "$output" '(Debian: qemu-user)'
    PATH=$PWD/tools run -2 build e9
    contains "$output" 'e9tool is not on PATH'
    run -2 build afl
    contains "$output" 'CC=afl-clang-fast'

    build_library libquery.so "$ROOT/examples/query.c"
    run -0 build auto
    contains "$output" 'back end is afl, as the library has AFL++ instrumentation'
    [[ ! -e work/trace && ! -e work/afl-qemu-trace ]]
    run -2 build qemu
    contains "$output" 'only --backend afl'
}

@test "auto goes on to the next back end when one fails, and says why" {
    need_qemu
    cc -O2 -fPIC -shared -fno-asynchronous-unwind-tables -Wl,--no-eh-frame-hdr "$ROOT/examples/query.c" -o libquery.so
    only_tools qemu-x86_64
    PATH=$PWD/tools run -0 build auto
    contains "$output" 'back end is qemu'
    contains "$output" 'cannot be rewritten, as it has no unwind tables'
    run -2 build native
    contains "$output" 'it has no unwind tables'
}

@test "a QEMU that loads no plugins is named, with the remedy" {
    mkdir tools
    printf '#!/bin/sh\necho "usage: qemu-x86_64"\n' >tools/qemu-x86_64
    chmod +x tools/qemu-x86_64
    PATH=$PWD/tools:$PATH run -2 build qemu
    contains "$output" 'loads no plugins; put one first on PATH that was configured with --enable-plugins'
    PATH=$PWD/tools:$PATH build auto
}

@test "no total of edges is shown under QEMU, which does not know it" {
    need_qemu
    build qemu
    run callfuzz fuzz work -V 2
    grep -E 'functions and [0-9]+ edges' <<<"$output"
    callfuzz status work | grep -E '^Edges +[0-9]+ covered'
    callfuzz report work
    grep -Eq '<b>[0-9]+</b> edges covered' work/report.html
}

@test "a back end that records nothing fails its self-test, and leaves no folder" {
    mkdir tools
    # shellcheck disable=SC2016 # It is a script.
    printf '#!/bin/bash\ncp "${@: -1}" "$3"\n' >tools/e9tool
    chmod +x tools/e9tool
    PATH=$PWD/tools:$PATH run -2 build e9
    contains "$output" 'self-test: no program records coverage'
    contains "$output" 'another --backend'
    [[ ! -e work ]]
}

@test "a back end that breaks the library fails its self-test" {
    echo 'int probe(void);' >probe.h
    echo 'int probe(void) { return 1; }' | cc -fPIC -shared -xc - -o libprobe.so
    echo 'int probe(void) { __builtin_trap(); }' | cc -fPIC -shared -xc - -o broken.so
    mkdir tools
    # shellcheck disable=SC2016 # It is a script.
    printf '#!/bin/bash\ncp "%s" "$3"\n' "$PWD/broken.so" >tools/e9tool
    chmod +x tools/e9tool
    PATH=$PWD/tools:$PATH run -2 callfuzz build -o work -H probe.h -l ./libprobe.so --backend e9
    contains "$output" 'first-probe faults (trap) only when it is traced'
    contains "$output" 'another --backend'
    [[ ! -e work ]]
}

@test "a harness that has lost its traced form does not serve a fuzzer" {
    need_qemu
    build qemu
    chmod -x work/afl-qemu-trace
    AFL_DEBUG_CHILD=1 AFL_SKIP_BIN_CHECK=1 run ! bare_afl_fuzz work -V 1
    contains "$output" 'there would be no coverage'
}

@test "a library without section headers is refused as that" {
    # The offset of the headers, and then their count and the index of their names.
    head -c 8 /dev/zero | dd of=libquery.so bs=1 seek=40 conv=notrunc
    head -c 4 /dev/zero | dd of=libquery.so bs=1 seek=60 conv=notrunc
    run -2 build auto
    contains "$output" 'has no section headers'
}

@test "a library whose dependency is missing is refused" {
    need_qemu
    echo 'int gone(void) { return 1; }' | cc -shared -fPIC -x c - -o libgone.so
    cc -fPIC -shared "$ROOT/examples/query.c" -Wl,--no-as-needed -L. -lgone -o libquery.so
    rm libgone.so
    run -2 build qemu
    contains "$output" 'a dependency of the library is missing'
}

@test "under a QEMU without the plugin, the harness will not run unconfined" {
    need_qemu
    build qemu
    run -2 qemu-x86_64 work/harness work/seeds/first-query_new
    contains "$output" "lacks callfuzz's plugin"
    work/afl-qemu-trace work/harness work/seeds/first-query_new
}

@test "a QEMU campaign works from any path, and says when its emulator is gone" {
    need_qemu
    callfuzz build -o 'cc=gcc 12' -H "$header" -l ./libquery.so --backend qemu
    mv 'cc=gcc 12' 'a,b=c,,d'
    callfuzz status 'a,b=c,,d' --json | holds '.edges.covered_by_seeds > 20'
    mv 'a,b=c,,d' work
    ln -sfn "$PWD/gone" work/trace/qemu
    run -2 callfuzz status work
    contains "$output" '(Debian: qemu-user)'
}

@test "a corpus and its rules carry over from one back end to the next" {
    need_qemu
    local backend queue=0 rules
    for backend in qemu native $(command -v e9tool >/dev/null && echo e9) afl qemu; do
        [[ $backend == afl ]] && build_library libquery.so "$ROOT/examples/query.c" ||
            cc -O2 -s -fPIC -shared "$ROOT/examples/query.c" -o libquery.so
        build "$backend" --skip query_parse
        if ((queue > 0)); then
            callfuzz status work --json | holds ".queue == $queue and .functions.reached == 7"
            [[ $(callfuzz rules work) == "$rules" ]]
        fi
        callfuzz fuzz work -V 3
        queue=$(callfuzz status work --json | jq .queue) rules=$(callfuzz rules work)
    done
}

@test "with e9patch a bare afl-fuzz finds the planted bug, at its original address" {
    need_qemu
    need_e9
    local before
    before=$(cksum libquery.so)
    build e9
    AFL_BENCH_UNTIL_CRASH=1 bare_afl_fuzz work -V 240 -s 1
    assert_bug_reproduces
    [[ $(cksum libquery.so) == "$before" ]]
    callfuzz build -o plain -H "$header" -l ./libquery.so --backend qemu
    local crashes=(work/out/default/crashes/id*)
    [[ $(work/harness "${crashes[0]}" 2>&1) == "$(plain/harness "${crashes[0]}" 2>&1)" ]]
    callfuzz status work --json | holds '.backend == "e9" and .stability >= 98'
}

@test "with e9patch the mutator gets the operands of comparisons" {
    need_e9
    solves_locks cc e9
}
