#!/usr/bin/env bats
# `callfuzz build`: from headers and libraries to a campaign folder.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    echo 'int one(int x); int two(int x);' >two.h
    echo 'int one(int x) { return x; } int two(int x) { return x * 2; }' >two.c
    build_library libtwo.so two.c
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/{two.h,two.c,libtwo.so} .
}

# library OUTPUT CODE [FLAGS]: a shared library, or an archive of one object.
library() {
    local name=$1
    echo "$2" >"$name.c"
    shift 2
    if [[ $name == *.a ]]; then
        AFL_QUIET=1 afl-clang-fast -O0 -c "$@" "$name.c" -o "$name.o"
        ar rcs "$name" "$name.o"
    else
        build_library "$name" "$name.c" "$@"
    fi
}

# Lists are printed as words on one line.
query() {
    jq -r "[$1] | join(\" \")" "${2:-work}/api.json"
}

functions() {
    query '.functions[].name' "$@"
}

# The file that the harness would load for a name.
loaded() {
    realpath "$(ldd "${2:-work}/harness" | sed -n "s|^\t$1 => \(.*\) (0x.*|\1|p")"
}

# refused MESSAGE ARGUMENT...: the build fails and leaves nothing.
refused() {
    local message=$1
    shift
    run -2 callfuzz build -o work "$@"
    contains "$output" "$message"
    [ ! -e work ]
}

@test "a campaign has all its parts and nothing else" {
    run -0 callfuzz build -o work -H two.h -l libtwo.so
    [ "${lines[0]}" = "Built work: 2 functions to call, 0 skipped." ]
    [ "$(find work -mindepth 1 -maxdepth 1 -printf '%f\n' | LC_ALL=C sort | xargs)" = \
        "api.dict api.json build.json compare_sites gen harness learned.rules lib mutator.so seeds user.rules" ]
    [ "$(echo work/seeds/*)" = "work/seeds/first-one work/seeds/first-two" ]
    [ "$(jq -r '.headers[], .libraries[]' work/build.json | xargs)" = "$PWD/two.h $PWD/libtwo.so" ]
}

@test "thunks and stubs pass every kind of value, and a bad function is only skipped" {
    build_library libodd.so "$FIXTURES/gen/odd.c" -w
    callfuzz build -o work -H "$FIXTURES/gen/odd.h" -l libodd.so --skip odd_catch
    [ "$(query '.skipped[] | select(.reason | startswith("does not")) | .function')" = \
        "odd_unlinkable odd_unlinkable_caller odd_withdrawn" ]
    contains "$(query '.skipped[].reason')" "does not link: undefined reference to \`odd_absent'"

    AFL_QUIET=1 afl-clang-fast -w -I"$ROOT" "$FIXTURES/gen/call_odd.c" work/gen/thunks.c \
        "$PWD/libodd.so" -o call_odd
    diff - <(./call_odd) <<EOF
odd_by_value 3.5 42
odd_wide 321.25
odd_visit 323
odd_variadic 12
odd_listed 13
odd_renamed 11
odd_unprototyped 12
odd_shadowed -4
odd_inline 8
odd_bare_inline 5
jumps odd_throws
jumps odd_guarded
EOF
}

@test "inline functions get coverage and other thunks none, whatever the environment says" {
    echo 'static inline int three(int x) { return x ? 3 : 0; }' >>two.h
    echo 'fun: three' >deny
    AFL_LLVM_BLOCKLIST=$PWD/deny AFL_LLVM_ALLOWLIST=$PWD/deny AFL_USE_ASAN=1 AFL_NOOPT=1 \
        callfuzz build -o work -H two.h -l libtwo.so
    contains "$(objdump --disassemble=three work/harness)" __afl_area_ptr
    plain=$(objdump --disassemble=callfuzz_plain_call_one work/harness)
    contains "$plain" "<one@plt>"
    [[ $plain != *__afl_area_ptr* && $(nm work/harness) != *__asan_report_load1* ]]
}

@test "a header of inline functions needs no library, even if it forgets its own includes" {
    echo 'static inline bool some(FILE *file, uint8_t byte) { return file && byte; }' >some.h
    callfuzz build -o work -H some.h
    [ "$(functions)" = some ]
}

@test "a failure that the compiler does not pin on a function is found by halves" {
    cat >>two.h <<EOF
static inline void unassembled(void) { __asm__("no_such_instruction"); }
static inline int fine(void) { return 1; }
struct hidden;
static inline int visit(int (*visitor)(struct hidden)) { return !visitor; }
EOF
    run -0 callfuzz build -o work -H two.h -l libtwo.so
    contains "$output" "no stub for callbacks of type int(struct hidden)"
    [ "$(functions)" = "one two fine visit" ]
    contains "$(query '.skipped[] | .function, .reason')" "unassembled does not compile: "
}

@test "--only and --skip choose by glob" {
    run -0 callfuzz build -o work -H two.h -l libtwo.so --only '*o*' --skip 't?o' --skip typo
    contains "$output" "--skip 'typo' matches no function"
    [ "$(functions)" = one ]
    [ "$(query '.skipped[] | .function, .reason')" = "two left out by --skip" ]
    rm -r work
    refused "no function is left to call" -H two.h -l libtwo.so --only none
}

@test "an umbrella header brings in the library's files, and not those of others" {
    mkdir -p include/all other
    printf '#include <%s>\n' stdlib.h all/part.h all/settings.h other.h >include/all/all.h
    echo 'int one(int x); int gone(void);' >include/all/part.h
    echo '#define SETTING 1' >include/all/settings.h
    echo '#error "this is not the time.h of libc"' >include/all/time.h
    printf '%s\n' '#include <time.h>' '#define FOREIGN 2' 'int foreign(void);' \
        'static inline int foreign_inline(void) { return 0; }' >other/other.h
    callfuzz build -o work -H include/all/all.h -l libtwo.so -- -I other
    [ "$(query '.functions[].name, .skipped[].function, .constants[].name')" = "one gone SETTING" ]
}

@test "headers and libraries are found by name, through pkg-config and linker scripts" {
    mkdir -p "a b/include" "a b/lib"
    mv two.h "a b/include"
    mv libtwo.so "a b/lib/libtwo.so.1"
    echo '/* A script. */ OUTPUT_FORMAT(elf) GROUP ( libtwo.so.1 AS_NEEDED(-lm) )' >"a b/lib/libtwo.so"
    printf '%s\n' 'Name: two' 'Description: two' 'Version: 1' "Cflags: -I\"$PWD/a b/include\"" \
        "Libs: -L\"$PWD/a b/lib\" -ltwo -lm" >two.pc
    PKG_CONFIG_PATH=. callfuzz build -o "my work" -H two.h --pkg two
    [ "$(functions "my work")" = "one two" ]
    [ "$(loaded libtwo.so.1 "my work")" = "$PWD/a b/lib/libtwo.so.1" ]
}

@test "only the default version of a symbol counts" {
    echo 'OLD { global: one; two; local: *; }; NEW {} OLD;' >versions
    library libversions.so '__asm__(".symver a, one@@NEW; .symver b, two@OLD");
        int a(void) { return 1; } int b(void) { return 2; }' -Wl,--version-script=versions
    callfuzz build -o work -H two.h -l libversions.so
    [ "$(query '.functions[].name, (.skipped[] | .function, .defined)')" = "one two false" ]
}

@test "the harness loads the named file and its private dependency, from anywhere" {
    mkdir real private decoy
    library private/libneed.so 'int need(void) { return 1; }' -Wl,-soname,libneed.so
    library real/odd-name.so 'int need(void); int one(int x) { return need() + x; }' \
        -Wl,-soname,libjansson.so.4 -Lprivate -lneed -Wl,-rpath,"\$ORIGIN/../private"
    callfuzz build -o work -H two.h -l real/odd-name.so
    cp libtwo.so decoy/libjansson.so.4
    here=$PWD
    mv work moved
    cd /
    [ "$(LD_LIBRARY_PATH=$here/decoy loaded libjansson.so.4 "$here/moved")" = "$here/real/odd-name.so" ]
    [ "$(loaded libneed.so "$here/moved")" = "$here/private/libneed.so" ]
}

@test "archives may be non-PIC or thin, and depend on each other in any order" {
    library liblow.a 'int counter = 1; int *low(void) { return &counter; }' -fno-pic
    library libhigh.a 'int *low(void); double cos(double); int one(int x) { return *low() + cos(x); }'
    rm libhigh.a
    ar rcsT libhigh.a libhigh.a.o
    callfuzz build -o work -H two.h -l liblow.a -l libhigh.a
    [ "$(functions)" = one ]
    callfuzz run work work/seeds/first-one
}

@test "a library's sanitizer and C++ runtimes are linked" {
    library libchecked.a 'extern "C" int one(int x) { int *p = new int(x); x += *p; delete p; return x; }' \
        -xc++ -fsanitize=address,undefined
    callfuzz build -o work -H two.h -l libchecked.a
    contains "$(nm work/harness)" "T __asan_init"
    contains "$(jq -r '.inputs[]' work/build.json)" harness-asan.o
    printf '<0> load int = 2222\n<1> call one (<0>)\n' >program
    run -0 callfuzz run work program
    contains "$output" 4444
}

@test "--init runs first, and must define its function" {
    echo 'void other(void) {}' >init.c
    refused "does not define void callfuzz_init(void)" -H two.h -l libtwo.so --init init.c
    library libsum.a 'static int sum; int one(int x) { return sum += x; }'
    printf '#include <two.h>\nvoid callfuzz_init(void) { one(4000); }\n' >init.c
    callfuzz build -o work -H two.h -l libsum.a --init init.c
    printf '<0> load int = 321\n<1> call one (<0>)\n' >program
    run -0 callfuzz run work program
    contains "$output" 4321
}

@test "building again keeps the corpus and rules, and a failure changes nothing" {
    callfuzz build -o work -H two.h -l libtwo.so
    mkdir work/out
    kept=(work/{user.rules,learned.rules,seeds/mine,out/entry})
    echo '// mine' | tee "${kept[@]}"
    cp -a work before
    library libbroken.so 'int lost(void); int one(int x) { return lost(); }'
    run -2 callfuzz build -o work -H two.h -l libbroken.so
    diff -r --no-dereference before work
    callfuzz build -o work -H two.h -l libtwo.so --only one
    [ "$(functions)" = one ]
    [ "$(echo work/seeds/*)" = "work/seeds/first-one work/seeds/mine" ]
    [ "$(cat "${kept[@]}" | uniq -c | xargs)" = "4 // mine" ]
}

@test "a folder that is not a campaign is left alone" {
    mkdir theirs empty
    echo '{}' >theirs/build.json
    run -2 callfuzz build -o theirs -H two.h -l libtwo.so
    contains "$output" "theirs is not empty, and is not a campaign folder"
    [ "$(ls -A theirs)" = build.json ]
    run -2 callfuzz build -o empty -H none.h -l libtwo.so
    [ -d empty ]
    run -2 callfuzz build -o two.c -H two.h -l libtwo.so
    contains "$output" "cannot make the folder two.c"
    run -2 callfuzz build -o a,b -H two.h -l libtwo.so
    contains "$output" "AFL++ cannot load a mutator from"
}

@test "a bad header is refused with the cause" {
    refused "name the library's header with -H" -l libtwo.so
    refused "cannot find the header none.h" -H two.h -H none.h -l libtwo.so
    refused "/none.h does not exist" -H ./none.h -l libtwo.so
    echo 'int one(mystery x, int y);' >bad.h
    refused "bad.h:1:9: error: unknown type name 'mystery'" -H bad.h -l libtwo.so
    echo '#define NOTHING 1' >empty.h
    refused "declares no function" -H empty.h -l libtwo.so
}

@test "a bad library is refused with the cause" {
    refused "no library is given" -H two.h
    refused "cannot find the library 'none'" -H two.h -l none
    refused "/libnone.so does not exist" -H two.h -l ./libnone.so
    refused "is not a shared library, an archive or a linker script" -H two.h -l ./two.c
    refused "is a program, not a library" -H two.h -l "$CALLFUZZ"
    head -c 600 libtwo.so >libcut.so
    refused "is damaged" -H two.h -l libcut.so
    echo 'INPUT(libloop.so)' >libloop.so
    refused "leads back to itself" -H two.h -l libloop.so
    library libother.so 'int other(void) { return 0; }'
    refused "defines none of the functions that the header declares" -H two.h -l libother.so
    cc -shared -fPIC two.c -o libplain.so
    refused "build it with CC=afl-clang-fast" -H two.h -l libplain.so --backend afl
    clang --target=powerpc64-linux-gnu -c two.c -o foreign.o
    refused "another architecture, big-endian ppc64" -H two.h -l foreign.o
}

@test "a missing dependency is named, and can be given after --" {
    mkdir away
    library away/libneed.so 'int need(void) { return 1; }'
    code='int need(void); int one(int x) { return need() + x; }'
    library libneedy.so "$code" -Laway -lneed
    refused "libneed.so, needed by" -H two.h -l libneedy.so
    library libneedy.a "$code"
    refused "a dependency of the library is missing" -H two.h -l libneedy.a
    callfuzz build -o work -H two.h -l libneedy.a -- -Laway -lneed
    [ "$(loaded libneed.so)" = "$PWD/away/libneed.so" ]
}

@test "a missing tool or back end is refused with the remedy" {
    refused "cannot find the compiler no-such-cc" -H two.h -l libtwo.so --cc no-such-cc
    printf '#!/bin/sh\nprintf "\\033[1;91mout of\\033[0m order"; exit 1\n' >broken-cc
    chmod +x broken-cc
    refused $'name another with --cc:\nout of order' -H two.h -l libtwo.so --cc ./broken-cc
    refused "does not link AFL++'s runtime" -H two.h -l libtwo.so --cc clang
    refused "only --backend afl" -H two.h -l libtwo.so --backend qemu
    refused "no back end 'x'" -H two.h -l libtwo.so --backend x
    refused "pkg-config cannot describe 'no-such-package'" -H two.h --pkg no-such-package
    run -2 env PATH=/none "$CALLFUZZ" build -o work -H two.h -l libtwo.so
    contains "$output" "install AFL++"
}

@test "a library whose first seeds all stop at a constructor passes the self-test" {
    echo 'struct door; struct key; struct door *door_of(struct key *key); struct key *key_of(struct door *door);' >door.h
    echo 'void *door_of(void *key) { return 0; } void *key_of(void *door) { return 0; }' >door.c
    cc -shared door.c -o libdoor.so
    callfuzz build -o work -H door.h -l ./libdoor.so
    callfuzz show work work/seeds/first-door_of | grep 'call key_of ('
}
