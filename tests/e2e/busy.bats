# Libraries that start threads, set signal handlers or print a lot.
# shellcheck disable=SC2030,SC2031 # A test may point WORK at a campaign of its own.

load common

BUSY=$FIXTURES/busy/busy

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library libbusy.so "$BUSY.c" -O0 -D_GNU_SOURCE -lpthread
    callfuzz build -o busy -H "$BUSY.h" -l ./libbusy.so
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    WORK=$BATS_FILE_TMPDIR/busy
}

# write_call NAME FUNCTION [ARGUMENT]...: NAME.txt. Each argument is `TYPE = VALUE`.
write_call() {
    local name=$1 function=$2 operands=() argument
    shift 2
    for argument; do
        echo "<${#operands[@]}> load $argument"
        operands+=("<${#operands[@]}>")
    done >"$name.txt"
    echo "<$#> call $function ? ($(IFS=, && echo "${operands[*]}"))" >>"$name.txt"
}

# gives STATUS TEXT FUNCTION [ARGUMENT]...
gives() {
    local wanted=$1 text=$2
    shift 2
    write_call one "$@"
    run "-$wanted" callfuzz run "$WORK" one.txt
    contains "$output" "$text"
}

threads_work() {
    gives 0 '= 42' busy_join 'int = 21' 'enum trouble = FINE'
    gives 0 '= 42' busy_pool 'int = 21' 'enum trouble = FINE'
    gives 0 '= 42' busy_pipe 'int = 21'
    gives 0 '= 42' busy_spin 'int = 21'
    gives 0 '= 1' busy_time_out
    gives 1 'wrote address 0' busy_pool 'int = 21' 'enum trouble = WRITE_NULL'
    gives 0 'waited for ever' busy_join 'int = 21' 'enum trouble = DEADLOCK'
}

# Runs programs with threads twice over in one harness. All must take the same path both times.
threads_repeat() {
    local name
    mkdir in
    write_call join busy_join 'int = 21' 'enum trouble = FINE'
    write_call pool busy_pool 'int = 21' 'enum trouble = FINE'
    write_call stuck busy_pool 'int = 21' 'enum trouble = DEADLOCK'
    write_call raise busy_raise
    for name in join pool stuck raise; do
        callfuzz pack "$WORK" $name.txt -o in/a-$name
        cp in/a-$name in/b-$name
    done
    AFL_PATH=$WORK afl-showmap "$@" -q -r -t 5000 -i in -o maps -- "$WORK/harness"
    for name in join pool stuck raise; do
        cmp maps/a-$name maps/b-$name
    done
    run -1 cmp maps/a-pool maps/a-stuck
}

@test "threads do their work, and their faults are the call's" {
    threads_work
    gives 0 '= 42' busy_cancel 'int = 21'
    gives 1 'ran out of stack' busy_join 'int = 21' 'enum trouble = RECURSE'
    gives 1 'used freed memory' busy_abandon
    gives 1 'wrote address 0' busy_delay
    gives 0 '= 1' busy_doze
    threads_repeat
}

@test "so they do under QEMU, for either architecture" {
    need_qemu
    local compiler
    WORK=emulated
    for compiler in cc aarch64-linux-gnu-gcc; do
        rm -rf emulated in
        "$compiler" -fPIC -shared -D_GNU_SOURCE "$BUSY.c" -o libbusy.so
        callfuzz build -o emulated -H "$BUSY.h" -l ./libbusy.so --cc "$compiler" --backend qemu \
            --skip busy_doze --skip busy_cancel # QEMU 7.2 runs the C library's handler on a misaligned stack.
        threads_work
        threads_repeat -Q
    done
}

@test "a crash handler hides no fault, however it ends" {
    local reaction
    for reaction in EXIT JUMP RETURN RAISE_AGAIN; do
        gives 1 'wrote address 0' busy_guarded 'enum trouble = WRITE_NULL' "enum reaction = $reaction"
    done
    for reaction in EXIT RETURN RAISE_AGAIN; do
        gives 1 'hit a trap' busy_guarded 'enum trouble = TRAP' "enum reaction = $reaction"
    done
    gives 1 'ran out of stack' busy_guarded 'enum trouble = RECURSE' 'enum reaction = EXIT'
}

@test "a handler that a library relies on is called" {
    gives 0 '= -1' busy_guarded 'enum trouble = TRAP' 'enum reaction = JUMP'
    gives 0 '= 1' busy_barrier
    gives 0 '= 2' busy_raise
}

@test "output is shown to whoever reads it, and else dropped" {
    gives 0 $'line 0\nline 1\nend' busy_print 'int = 2'
    write_call print busy_print 'int = 4000'
    printf '<2> load int = 4\nassert fatal eq(<1>, <2>)\n' >>print.txt
    callfuzz pack "$WORK" print.txt -o print
    "$WORK/harness" print &>/dev/null
}

@test "a thread that is started as the library loads is there for every call" {
    need_qemu
    local backend compiler
    echo 'int served(int n);' >early.h
    echo '#include <pthread.h>
        #include <semaphore.h>
        #include <time.h>
        static sem_t work, done;
        static void *serve(void *job) { while (!sem_wait(&work)) sem_post(&done); return job; }
        __attribute__((constructor)) static void start(void) { pthread_t t; pthread_create(&t, 0, serve, 0); }
        int served(int n) {
            sem_post(&work);
            if (sem_timedwait(&done, &(struct timespec){time(0) + 60}) == 0 && n == 7) *(volatile int *)0 = 1;
            return 0;
        }' >early.c
    write_call crash served 'int = 7'
    for backend in afl qemu; do
        compiler=$([[ $backend == afl ]] && echo afl-clang-fast || echo cc)
        AFL_QUIET=1 "$compiler" -fPIC -shared early.c -o libearly.so
        callfuzz build -o $backend -H early.h -l ./libearly.so --backend $backend
        callfuzz pack $backend crash.txt -o crash
        run -139 $backend/harness crash
        run -1 callfuzz triage $backend crash.txt
        run -1 callfuzz fuzz $backend -V 3 -s 1
        callfuzz status $backend --json | holds '.functions.reached == 1 and .executions > 0'
    done
}

@test "so is the fault of one that a call does not wait for, whatever signals it blocks" {
    build_own 'int post(void);' '#include <pthread.h>
        #include <semaphore.h>
        #include <signal.h>
        static sem_t work;
        static void *serve(void *job) { sem_wait(&work); *(volatile int *)0 = 1; return job; }
        __attribute__((constructor)) static void start(void) {
            pthread_t thread;
            sigset_t all;
            sigfillset(&all);
            pthread_sigmask(SIG_BLOCK, &all, 0);
            pthread_create(&thread, 0, serve, 0);
        }
        int post(void) { return sem_post(&work); }'
    WORK=work
    for _ in 1 2 3 4 5; do
        gives 1 'wrote address 0' post
    done
}
