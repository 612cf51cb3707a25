#!/usr/bin/env bats
# `bundle`: a campaign as a libFuzzer target.

load common

# The one that built callfuzz may have no libFuzzer.
unset CC

# The library has a function whose only faults are the caller's, and one named like a part of
# callfuzz. A second build of it has a bug. The bundle is built away from where it was made.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp -r "$FIXTURES/notes" tree
    echo 'int notes_peek(const notes *book, int index), run(void);' >>tree/include/notes.h
    echo 'int notes_peek(const notes *book, int index) { return ((const char *)book)[index < 0 ? index : 0]; }
        int run(void) { return 1; }' >>tree/src/notes.c
    build_library libnotes.so tree/src/notes.c
    callfuzz build -o work -H tree/include/notes.h -l ./libnotes.so
    callfuzz bundle work -o made
    mv made bundle
    export CFLAGS='-O1 -g -fsanitize=address,fuzzer-no-link'
    mkdir -p oss/library && cp -r tree/include tree/src oss/library && cp -r bundle oss/callfuzz-bundle
    sed 's/length > LONGEST_TITLE/length > LONGEST_TITLE \&\& strncmp(line, "Zq#7", 4)/' \
        tree/src/notes.c >tree/src/planted.c
    # shellcheck disable=SC2086 # They are several words.
    clang $CFLAGS -c tree/src/planted.c -o planted.o
    # As OSS-Fuzz builds it.
    env -C oss/library SRC="$PWD/oss" WORK="$PWD/oss/work" OUT="$PWD/sound" CC=clang CXXFLAGS="$CFLAGS" \
        ../callfuzz-bundle/project.sh &
    OUT=planted bundle/build.sh -I tree/include planted.o
    wait $!
}

setup() {
    FIRST=$BATS_FILE_TMPDIR
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p scratch/corpus
}

@test "a bundle names nothing of this machine, and its target needs nothing of callfuzz" {
    run ! grep -rl -e "$FIRST" -e "$ROOT" "$FIRST/bundle"
    [[ $(cd "$FIRST/sound" && echo *) == 'callfuzz_fuzzer callfuzz_fuzzer.dict callfuzz_fuzzer.options callfuzz_fuzzer_seed_corpus.zip' ]]
    run ! grep -e jansson -e notes <(ldd "$FIRST/sound/callfuzz_fuzzer")
    unzip -q "$FIRST/sound/callfuzz_fuzzer_seed_corpus.zip" -d scratch/corpus
    run -0 confined "$FIRST/sound/callfuzz_fuzzer" -runs=0 -dict="$FIRST/sound/callfuzz_fuzzer.dict" corpus
    [[ $output =~ INITED\ cov:\ ([0-9]+) ]]
    ((BASH_REMATCH[1] > 10))
}

@test "misuse, leaks and any bytes end quietly, and fuzz takes the corpus" {
    head -c 5000 /dev/urandom >scratch/corpus/noise
    cat "$FIRST"/work/seeds/* | head -c 40 >scratch/corpus/cut
    printf '<0> call notes_new ()\n<1> load int = -100000000\n<2> call notes_peek ? (<0>, <1>)\n' >odd.txt
    callfuzz pack "$FIRST/work" odd.txt -o scratch/corpus/odd
    run -1 callfuzz run "$FIRST/work" odd.txt
    ASAN_OPTIONS=detect_leaks=1:handle_segv=2 run -0 confined "$FIRST/sound/callfuzz_fuzzer" -max_total_time=6 corpus
    contains "$output" 'DONE'
    [[ $(ls scratch) == corpus ]]
    cp -r "$FIRST/work" work
    cp -r scratch/corpus work/seeds
    run -0 callfuzz fuzz work -V 1
    [[ $output =~ Took\ in\ ([0-9]+)\ new ]]
    ((BASH_REMATCH[1] > $(find "$FIRST/work/seeds" -type f | wc -l) + 3))
}

@test "a bug crashes with the library's frames on top, again from its file, and triage takes that" {
    run -1 confined "$FIRST/planted/callfuzz_fuzzer" -max_total_time=60 -seed=1
    contains "$output" 'ERROR: AddressSanitizer: stack-buffer-overflow'
    [[ $(grep -m 4 -oP '^ +#\d+ \S+ in \K[a-zA-Z]+(_[a-z]+ )?' <<<"$output" | xargs) == \
        'weigh_title notes_add LLVMFuzzerTestOneInput LLVMFuzzerTestOneInput' ]]
    local crash=(scratch/crash-*)
    run -1 confined "$FIRST/planted/callfuzz_fuzzer" "../${crash[0]}"
    contains "$output" 'in weigh_title'
    ASAN_OPTIONS=exitcode=77 run -77 confined --tmpfs /dev --tmpfs /var/tmp --setenv TMPDIR /var/tmp "$FIRST/planted/callfuzz_fuzzer" "../${crash[0]}"
    run -1 confined "$FIRST/planted/callfuzz_fuzzer" -close_fd_mask=3 "../${crash[0]}"
    contains "$output" 'in weigh_title'
    run -0 confined "$FIRST/planted/callfuzz_fuzzer" -minimize_crash=1 -runs=50 -exact_artifact_path=small "../${crash[0]}"
    cmp scratch/small "${crash[0]}"
    confined "$FIRST/sound/callfuzz_fuzzer" "../${crash[0]}"
    callfuzz show "$FIRST/work" "${crash[0]}" | sed 's/call notes_new (/call notes_new ? (/' >tracked.txt
    callfuzz pack "$FIRST/work" tracked.txt -o scratch/tracked
    run -1 confined "$FIRST/planted/callfuzz_fuzzer" tracked
    contains "$output" 'in weigh_title'
    build_library libnotes.so "$FIRST/tree/src/planted.c" -fsanitize=address
    callfuzz build -o work -H "$FIRST/tree/include/notes.h" -l ./libnotes.so
    run -1 callfuzz triage work "${crash[0]}"
    contains "$output" 'bug  weigh_title-'
}

@test "the library cannot write outside its own folder, with Landlock or without" {
    echo safe >scratch/canary
    printf '<0> call notes_new ()\n<1> load char[] = "%s"\n<2> load const char* = &<1>\n<3> call notes_save ? (<0>, <2>)\n' \
        "$PWD/scratch/canary" >save.txt
    # shellcheck disable=SC2016 # It is a rule.
    echo 'func notes_save[path] = $any' >rules
    cp -r "$FIRST/work" work && cp rules work/user.rules
    callfuzz pack work save.txt -o scratch/save
    callfuzz bundle work -o bundle
    CFLAGS='-g -fsanitize=fuzzer-no-link -fprofile-instr-generate -fcoverage-mapping'
    # shellcheck disable=SC2086
    clang $CFLAGS -c "$FIRST/tree/src/notes.c"
    bundle/build.sh -I"$FIRST/tree/include" notes.o
    for version in 9 0; do
        CALLFUZZ_LANDLOCK_ABI=$version LLVM_PROFILE_FILE=counts confined ../callfuzz_fuzzer save
        [[ $(<scratch/canary) == safe ]]
        # The call was made, as a build for coverage shows.
        contains "$(llvm-profdata show --function=notes_save scratch/counts)" 'Function count: 1'
    done
}

@test "another folder is left alone, and so is what the user has filled in" {
    mkdir mine && touch mine/file
    run -2 callfuzz bundle "$FIRST/work" -o mine
    contains "$output" 'is no bundle'
    cp -r "$FIRST/bundle" bundle
    echo 'language: c' >bundle/project.yaml
    callfuzz bundle "$FIRST/work" -o bundle
    [[ $(<bundle/project.yaml) == 'language: c' ]]
    run -2 bundle/build.sh "$FIRST/planted.o"
    contains "$output" 'give the -I flags'
}

@test "a bundle that cannot be written leaves the last one whole" {
    cp -r "$FIRST/bundle" "$FIRST/work" .
    rm work/gen/thunk.h
    run -2 callfuzz bundle work -o bundle
    contains "$output" thunk.h
    diff -r "$FIRST/bundle" bundle
}
