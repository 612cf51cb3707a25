# Statements that run inside a callback, from a program's text to its findings.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library libcalling.so "$FIXTURES/calling/calling.c"
    callfuzz build -o built -H "$FIXTURES/calling/calling.h" -l ./libcalling.so
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!AFL_@}"
    cp -a "$BATS_FILE_TMPDIR/built" work
}

# Prints a program whose callback is entered at <8>, with the body that is given.
program() {
    cat <<END
<0> call vm_new ()
<1> load char[] = "f"
<2> load const char* = &<1>
<3> load vm_handler = callback
<4> call vm_define (<0>, <2>, <3>)
<5> load char[] = "${SCRIPT:-INVOKE f(7)}"
<6> load const char* = &<5>
<7> call vm_run (<0>, <6>)
<8> enter <3> during <7>
$1
END
}

@test "a body runs on the callback's arguments and the program's objects, in either form" {
    program '<9> argument 2[0] of <8>
<10> call vm_cell_number ? (<9>)
<11> call vm_runs (<0>)' >body.txt
    callfuzz pack work body.txt -o body.bin
    run -0 callfuzz show work body.bin
    [[ $output == "$(cat body.txt)" ]]
    run -0 callfuzz run work body.bin
    contains "$output" '<8> inside the callback <3>:'
    contains "$output" '<10> vm_cell_number(<9>) = 7'
    contains "$output" '<11> vm_runs(<0>) = 0'
}

@test "a program ends quietly if the callback is not called, or lacks the element" {
    SCRIPT='INVOKE g(7)' program '<9> call vm_runs (<0>)' >uncalled.txt
    run -0 callfuzz run work uncalled.txt
    contains "$output" 'stopped at <8>: the callback was not called'
    [[ $output != *vm_runs* ]]
    program '<9> argument 2[1] of <8>; call vm_cell_number (<9>)' >short.txt
    run -0 callfuzz run work short.txt
    contains "$output" 'stopped at <9>'
}

@test "a body that cannot run is refused, with the reason" {
    refused() {
        program "$1" >wrong.txt
        run -2 callfuzz run work wrong.txt
        contains "$output" "$2"
    }
    refused 'argument 3 of <8>' 'no such parameter'
    refused 'argument 0[0] of <8>' 'only an array of pointers'
    refused 'argument 0 of <7>' "takes an \`enter\` statement"
    refused 'load int = <7>' 'has not returned'
    refused 'enter <3> during <4>' 'straight after the call'
    refused '<9> call vm_runs (<0>); enter <3> during <9>' 'one callback at most'
    refused '<9> call vm_runs (<0>); enter <2> during <9>' 'loads one callback'
}

@test "a bug in a body is reproduced from a real callback" {
    program '<9> argument 0 of <8>; <10> load char[] = "a planted bug"
<11> load const char* = &<10>; call vm_frame_label ? (<9>, <11>)' >bug.txt
    run -1 --separate-stderr callfuzz triage work bug.txt --json
    holds '.[0] | .function == "vm_frame_label" and .verdict == "bug" and .reproduced' <<<"$output"
    grep 'static void callback_body(vm_frame' work/findings/*/repro.c
}

@test "to free what is calling back is misuse, and to change it proves nothing" {
    program 'call vm_free ? (<0>)' >free.txt
    program '<9> argument 0 of <8>; <10> call vm_frame_machine (<9>); call vm_free ? (<10>)' >lent.txt
    program 'call vm_forget ? (<0>)' >forget.txt
    for name in free lent forget; do
        cp -a work "$name"
        run --separate-stderr callfuzz triage "$name" "$name.txt" --json
        verdicts+=("$(jq -r '.[].verdict' <<<"$output")")
    done
    [[ ${verdicts[*]} == 'misuse misuse unconfirmed' ]]
}

@test "a body that updates what the call has checked proves nothing" {
    rm -r work
    build_own 'struct job { int slot; }; struct frame; typedef void (*tick)(struct frame *); int frame_age(struct frame *f);
               int scan(struct job *j, const char *text, tick on_start);' '
        struct frame { int age; };
        int frame_age(struct frame *f) { return f->age; }
        int scan(struct job *j, const char *text, tick on_start) {
            if (!j || !text || !on_start || j->slot < 0 || j->slot >= 8) return -1;
            on_start(&(struct frame){1});
            volatile char *marks = malloc(8);
            if (!strcmp(text, "mark it")) marks[j->slot] = 1;
            free((void *)marks); return 0; }'
    cat >a.txt <<'END'
<0> load struct job = {slot: 1}; <1> load struct job* = &<0>
<2> load char[] = "mark it"; <3> load const char* = &<2>; <4> load tick = callback
<5> call scan (<1>, <3>, <4>); <6> enter <4> during <5>
<7> load int = 8; update <0>[slot] = <7>
<8> argument 0 of <6>; call frame_age ? (<8>)
END
    run --separate-stderr callfuzz triage work a.txt --json
    holds 'length == 1 and .[0].verdict == "unconfirmed"' <<<"$output"
    contains "$output" 'to be changed from a callback of scan'
}

@test "calls that merely follow the one that spoils a callback's caller are not blamed" {
    rm -r work
    build_own 'struct job; typedef void (*tick)(void); struct job *job_new(void); void job_cancel(struct job *j);
               int job_run(struct job *j, tick on_start), job_age(struct job *j), job_size(struct job *j);' '
        struct job { const char *step; };
        struct job *job_new(void) { return calloc(1, sizeof(struct job)); }
        void job_cancel(struct job *j) { j->step = NULL; }
        int job_age(struct job *j) { return !j; }
        int job_size(struct job *j) { return !!j; }
        int job_run(struct job *j, tick on_start) { j->step = ""; if (on_start) on_start(); return *j->step; }' -O0
    echo '<0> call job_new (); assert non_null(<0>); <2> load tick = callback; <3> call job_run (<0>, <2>)
        enter <2> during <3>; call job_cancel (<0>); call job_age ? (<0>)' >a.txt
    sed s/job_age/job_size/ a.txt >b.txt
    run --separate-stderr callfuzz triage work a.txt b.txt --json
    holds 'length == 1 and .[0].verdict == "unconfirmed" and .[0].function == "job_cancel"' <<<"$output"
    run -1 grep 'job_age\|job_size' work/findings/*/repro.c
}

@test "a driver's body shares its objects, and keeps its own alive after the callback" {
    program '<9> argument 0 of <8>; <10> load unsigned char[3] = "abc"
<11> load const unsigned char* = &<10>; <12> load size_t = len(<10>)
call vm_frame_lend ? (<9>, <11>, <12>); call vm_frame_label (<9>, <2>)
<13> argument 2[0] of <8>; <14> call vm_cell_number (<13>); <15> call vm_runs (<0>)
assert fatal eq(<14>, <15>)' | sed 's/\[\] = /&const /' >lend.txt
    callfuzz export work lend.txt --driver >driver.c
    echo 'int main(void) { return LLVMFuzzerTestOneInput((const uint8_t *)"abc", 3); }' >>driver.c
    clang -Wall -Wextra -Werror -fsanitize=address -I "$FIXTURES/calling" driver.c \
        "$FIXTURES/calling/calling.c" -o driver
    # The assert fails only if the body has run, since the cell holds 7.
    run -134 ./driver
    sed -i 's/f(7)/f(0)/' driver.c
    clang -fsanitize=address -I "$FIXTURES/calling" driver.c "$FIXTURES/calling/calling.c" -o driver
    ASAN_OPTIONS=detect_stack_use_after_return=1:detect_leaks=0 ./driver
}

@test "the pilot fires a callback, and uses it for each function that needs its handles" {
    run callfuzz learn work -s 1
    for name in vm_frame_label vm_frame_machine vm_cell_number; do
        run -0 callfuzz run work work/seeds/*"$name"*0
        contains "$output" 'inside the callback'
        contains "$output" "$name(<"
    done
}
