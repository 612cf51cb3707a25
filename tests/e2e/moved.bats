#!/usr/bin/env bats
# A campaign tests the library that is beside it now, and keeps its harness while it is in use.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export AFL_QUIET=1 AFL_NO_AFFINITY=1
    mkdir -p old/{include,build}
    echo 'int edition(int x);' >old/include/lib.h
    printf '%s\n' '<0> load int = 1' '<1> call edition (<0>)' >program
}

teardown() {
    if [[ ${fuzzer:-} ]]; then
        kill "$fuzzer"
        wait "$fuzzer" || true
    fi
}

# make_library FILE EXPRESSION [FLAGS]: a .so or an .a whose function returns that.
make_library() {
    echo "int inner(void); int edition(int x) { return $2; }" >lib.c
    if [[ $1 == *.so ]]; then
        build_library "$1" lib.c "${@:3}"
    else
        afl-clang-fast -fPIC -c lib.c && ar rcD "$1" lib.o
    fi
}

# build_old LIBRARY [OPTIONS]
build_old() {
    make_library "old/build/$1" 111
    callfuzz build -o old/build/work -H old/include/lib.h -l "old/build/$1" "${@:2}"
}

# gives DIR RESULT
gives() {
    run -0 callfuzz run "$1" program
    contains "$output" "$2"
}

@test "a copy of the project tests its own library, with its own headers, set-up and flags" {
    mkdir old/more
    echo '#include <more.h>' >>old/include/lib.h
    echo >old/more/more.h
    echo 'void callfuzz_init(void) {}' >old/init.c
    build_old libx.so --init old/init.c -- -Iold/more -Lold/more -DDATA="\"$PWD/old/data\""
    cp -a old new
    make_library new/build/libx.so 222
    gives new/build/work 222
    run ! grep -F "$PWD/old" <(jq 'del(.moved_from)' new/build/work/build.json)
    run -0 callfuzz export new/build/work program
    [[ $output == *"$PWD/new"* && $output != *"$PWD/old"* ]]
    gives old/build/work 111
    [[ $output != *'Building again'* ]]
}

@test "every verb that uses the library follows a move" {
    build_old libx.a
    local words from=old
    for verb in status report learn triage 'fuzz -V 1' 'min program -o small' 'export program'; do
        read -ra words <<<"$verb"
        mv "$from" "${words[0]}"
        from=${words[0]}
        callfuzz "$from" "$from/build/work" "${words[@]:1}"
        [[ $(jq -r '.libraries[0]' "$from/build/work/build.json") == "$PWD/$from/build/libx.a" ]]
    done
}

@test "a bare harness loads the library beside it, and else the one that it was built with" {
    build_old libx.so
    callfuzz pack old/build/work program -o packed
    cp -a old new
    make_library new/build/libx.so '*(volatile int *)8'
    old/build/work/harness packed
    run -139 new/build/work/harness packed
    mv old/build/work alone
    alone/harness packed
    gives alone 111
}

@test "a copy that lacks its library does not fall back on the original's" {
    build_old libx.so
    cp -a old new
    rm new/build/libx.so
    run -2 callfuzz run new/build/work program
    contains "$output" "$PWD/new/build/libx.so does not exist"
}

@test "a dependency that the library finds by an absolute run path is the copy's too" {
    echo 'int inner(void) { return N; }' >inner.c
    build_library old/libinner.so inner.c -DN=111
    make_library old/build/libx.so 'inner()' -Lold -linner -Wl,-rpath,"$PWD/old"
    callfuzz build -o old/work -H old/include/lib.h -l old/build/libx.so
    cp -a old new
    for n in 222 333; do
        build_library new/libinner.so inner.c -DN=$n
        gives new/work $n
    done
}

@test "a campaign that does not say where it was built follows a move too" {
    build_old libx.so
    jq 'del(.dir, .moved_from, .moved_to) | .stamps |= map(sub(" #.*"; ""))' \
        old/build/work/build.json >recipe
    mv recipe old/build/work/build.json
    cp -a old new
    make_library new/build/libx.so 222
    gives new/build/work 222
}

@test "a change that keeps a library's size and time is seen" {
    build_old libx.a
    cp -p old/build/libx.a before.a
    make_library old/build/libx.a 112
    touch -r before.a old/build/libx.a
    [[ $(stat -c '%s %y' before.a) == "$(stat -c '%s %y' old/build/libx.a)" ]]
    gives old/build/work 112
}

@test "without its headers a campaign works and moves, until its library changes" {
    build_old libx.so
    rm old/include/lib.h
    cp -r old new
    rm -r old
    gives new/build/work 111
    make_library new/build/libx.so 222
    run -2 callfuzz triage new/build/work
    contains "$output" "libx.so has changed"
    contains "$output" 'include/lib.h is gone'
}

@test "drivers follow their project's move, its data and its headers" {
    echo 'static inline int scale(int x) { return x * 2; }' >>old/include/lib.h
    printf '%s\n' '#include "lib.h"' '#include <stdio.h>' 'int utc_a(void) {' \
        'int data = getc(fopen(DATA, "r")), result = edition(1);' \
        'printf("%c %d %d %s\n", data, result, scale(1), __FILE__); return 0; }' >old/test.c
    echo a >old/data
    make_library old/build/libx.a 111
    jq -n --arg d "$PWD/old" '[{directory: $d, file: "test.c",
        arguments: ["cc", "-Iinclude", "-DDATA=\"\($d)/data\"", "-c", "test.c"]}]' >compile_commands.json
    callfuzz drivers -o old/work -p . -H old/include/lib.h -l old/build/libx.a old/test.c
    printf utc_a >input
    cp -a old new
    echo b >new/data
    make_library new/build/libx.a 222
    callfuzz triage new/work
    [[ $(new/work/harness input) == "b 222 2 $PWD/new/test.c" ]]
    run ! grep -F "$PWD/old" new/work/{build.sh,drivers.json}

    sed -i 's/x \* 2/x * 3/' new/include/lib.h
    callfuzz triage new/work
    [[ $(new/work/harness input) == 'b 222 3 '* ]]
    echo >>new/test.c
    run -2 callfuzz triage new/work
    contains "$output" "run 'callfuzz drivers' again"
}

@test "nothing replaces the harness under a bare afl-fuzz" {
    build_old libx.a
    local work=old/build/work before
    env "${RUN_ANYWHERE[@]}" AFL_CUSTOM_MUTATOR_LIBRARY="$PWD/$work/mutator.so" \
        afl-fuzz -i $work/seeds -o elsewhere -V 60 -- $work/harness >log 3>&- &
    fuzzer=$!
    eventually 30 test -e elsewhere/default/fuzzer_stats
    gives $work 111
    before=$(stat -c %i $work/harness)
    make_library old/build/libx.a 222
    run -2 callfuzz build -o $work -H old/include/lib.h -l old/build/libx.a
    contains "$output" 'is in use'
    run -2 callfuzz triage $work
    contains "$output" 'libx.a has changed'
    run -0 callfuzz status $work
    contains "$output" 'libx.a has changed'
    [[ $(stat -c %i $work/harness) == "$before" ]]
}

@test "nor under another verb, even while that runs no harness" {
    build_old libx.so
    mkfifo pipe
    "$CALLFUZZ" export old/build/work pipe 3>&- &
    exec 4>pipe
    run -2 callfuzz build -o old/build/work -H old/include/lib.h -l old/build/libx.so
    contains "$output" 'is in use'
    cat program >&4
    exec 4>&-
    wait $!
}

@test "a build that is stopped leaves nothing behind" {
    make_library libx.so 111
    mkfifo init.h
    printf '%s\n' '#include "init.h"' >init.c
    "$CALLFUZZ" build -o work -H old/include/lib.h -l ./libx.so --init init.c 3>&- &
    exec 4>init.h # The compiler is now waiting for it.
    test -d work/.callfuzz-stage
    kill $!
    wait $! || true
    test ! -e work
    exec 4>&-
}
