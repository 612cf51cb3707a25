# What a library can see of its user: variables and files, which each test makes for the purpose.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir home
    echo S >secret
    echo S >home/secret
    export HOME=$PWD/home PRIVATE_TOKEN=S
    sleep 600 3>&- &
    bystander=$!
    cat >own.h <<<'int see_variable(void); int see_file(void); int see_home(void); int see_folder(void);
        int see_environ(void); int see_early(void); int see_system(void); int see_made(void);'
    cat >own.c <<C
#define _GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
static int first_byte(const char *path) { char c = 0; return read(open(path, O_RDONLY), &c, 1) == 1 ? c : -1; }
static char *at_home(const char *name) { static char path[4096]; sprintf(path, "%s/%s", getenv("HOME"), name); return path; }
static int lists(const char *path) { DIR *folder = opendir(path); return folder && !closedir(folder); }
int see_variable(void) { return getenv("PRIVATE_TOKEN") ? *getenv("PRIVATE_TOKEN") : -1; }
int see_file(void) { return first_byte("$PWD/secret"); }
int see_home(void) { return first_byte(at_home("secret")); }
int see_folder(void) { return lists("$PWD/home") ? 'S' : -1; }
static int has_token(int process) {
    static char all[1 << 16], path[64];
    sprintf(path, process ? "/proc/%d/environ" : "/proc/self/environ", process);
    long size = read(open(path, O_RDONLY), all, sizeof all);
    return size > 0 && memmem(all, size, "PRIVATE_TOKEN", 13);
}
int see_environ(void) { return has_token(0) || has_token($bystander) ? 'S' : -1; }
static int early = -1;
__attribute__((constructor)) static void start(void) {
    if (see_variable() > 0 || see_file() > 0 || see_environ() > 0) early = 'S';
    write(open(at_home("made"), O_WRONLY | O_CREAT, 0600), "M", 1);
    write(open("$PWD/written", O_WRONLY | O_CREAT, 0600), "W", 1);
}
int see_early(void) { return early; }
int see_system(void) { return first_byte("/proc/self/maps") > 0 && lists("/usr/share") ? 'Y' : -1; }
int see_made(void) { close(open("other", O_WRONLY | O_CREAT, 0600)); return first_byte(at_home("made")); }
C
    build_library libown.so own.c -w
    callfuzz build -o work -H own.h -l ./libown.so
}

teardown() {
    kill "$bystander"
}

# sees [OPTION]...: prints the functions that see a secret.
sees() {
    grep -o 'see_[a-z]*' own.h | awk '{ printf "<%d> call %s ? ()\n", NR - 1, $1 }' >all.txt
    callfuzz run work all.txt "$@" >trace 2>messages
    grep ' = 83' trace | grep -o 'see_[a-z]*' | xargs
}

@test "without the sandbox, only the environment is kept from a library" {
    [ "$(sees --no-sandbox)" = 'see_file see_folder see_environ see_early' ]
    [ -e written ]
}

@test "a library and its constructor see no secret, and write nothing outside" {
    local version
    for version in 1 ''; do
        [ "$(CALLFUZZ_LANDLOCK_ABI=$version sees)" = '' ]
        grep 'see_system.* = 89' trace
        grep 'see_made.* = 77' trace
    done
    [[ ! -e written && ! -e home/made ]]
}

@test "nor under QEMU, for either architecture" {
    need_qemu
    local compiler
    for compiler in cc aarch64-linux-gnu-gcc; do
        rm -r work
        "$compiler" -w -fPIC -shared own.c -o libown.so
        callfuzz build -o work -H own.h -l ./libown.so --cc "$compiler" --backend qemu
        [ "$(sees)" = '' ]
        grep 'see_made.* = 77' trace
        [[ ! -e written && ! -e home/made ]]
    done
}

@test "what the constructor has made outlasts each reset, with no environment at all too" {
    echo '<0> call see_made ? (); <1> load int = 77; assert fatal eq(<0>, <1>)' >made.txt
    mkdir in
    callfuzz pack work made.txt -o in/first
    cp in/first in/second
    afl-showmap -q -r -i in -o maps -- work/harness
    cmp maps/first maps/second
    env -i work/harness in/first
}

@test "a denied read is named once, and what is allowed is kept" {
    sees
    [ "$(grep -c -- "--allow-read $PWD/secret\$" messages)" = 1 ]
    run -0 work/harness work/seeds/first-see_folder
    contains "$output" "denied reading $PWD/home"
    grep -- '--env PRIVATE_TOKEN$' messages
    [ "$(sees --allow-read secret)" = 'see_file see_early' ]
    [ "$(sees --env PRIVATE_TOKEN)" = 'see_variable see_file see_environ see_early' ]
    callfuzz build -o work -H own.h -l ./libown.so --env HOME --allow-read home --env HOME
    [ "$(sees)" = 'see_variable see_file see_home see_folder see_environ see_early' ]
    [ ! -s messages ]
    [ "$(wc -l <work/sandbox.allow)" = 4 ]
}

@test "a first build takes the options, and a bad one changes nothing" {
    run -2 callfuzz build -o new -H missing.h -l ./libown.so --env PRIVATE_TOKEN
    [ ! -e new ]
    run -2 callfuzz status work --env PRIVATE_TOKEN=S
    contains "$output" 'only a variable'
    run -2 callfuzz status work --allow-read missing
    contains "$output" 'cannot find'
    callfuzz fuzz work --dry-run --env PRIVATE_TOKEN | grep sandbox.allow
    [ ! -e work/sandbox.allow ]
    rm -r work
    callfuzz build -o work -H own.h -l ./libown.so --env PRIVATE_TOKEN
    contains "$(sees)" see_variable
}

@test "the file of what is allowed can be edited by hand" {
    printf '\xef\xbb\xbfenv PRIVATE_TOKEN\r\n# Its data\r\n\r\nread %s\r\n' "$PWD/secret" >work/sandbox.allow
    contains "$(sees)" 'see_variable see_file'
    echo 'read secret' >>work/sandbox.allow
    run -2 callfuzz status work
    contains "$output" 'sandbox.allow:5: expected'
}

@test "a bug that needs what was allowed is not gone without it, and moves with it" {
    mkdir project
    cd project
    echo B >table
    build_own 'int look(int n);' '#include <stdio.h>
        int look(int n) {
            char path[999];
            sprintf(path, "%s/table", getenv("TABLES") ? getenv("HOME") : "");
            return n == 5 && fopen(path, "r") ? *(volatile int *)0 : 0;
        }'
    echo '<0> load int = 5; call look ? (<0>)' >look.txt
    TABLES=1 HOME=$PWD run -1 callfuzz triage work look.txt --env TABLES --env HOME --allow-read table
    grep 'variables to be set: TABLES, HOME' work/findings/*/repro.c
    HOME=$PWD run -1 callfuzz triage work
    contains "$output" 'TABLES, which is allowed but not set'
    contains "$output" 'now lacks a file or a variable'
    cd "$BATS_TEST_TMPDIR"
    mv project moved
    TABLES=1 HOME=$PWD/moved run -1 callfuzz triage moved/work --json
    [[ $output != *lacks* ]]
}

@test "a library may load the shared objects beside it" {
    cc -shared -fPIC -xc - -o plug.so <<<'int plug;'
    build_own 'int load(void);' "#include <dlfcn.h>
        int load(void) { return dlopen(\"$PWD/plug.so\", RTLD_NOW) ? 7 : 0; }"
    run -0 callfuzz run work work/seeds/first-load
    contains "$output" '= 7'
}

# make_project: a library and a test of it, which reads a data file. The library prints what it sees,
# has a thread from the start, and has a crash handler.
make_project() {
    mkdir -p project/{src,test,data}
    echo D >project/data/sample
    echo S >project/.env
    echo 'int peek(int n);' >project/src/peek.h
    cat own.c - >project/src/peek.c <<'C'
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
static sem_t work, done;
static void *serve(void *job) { while (!sem_wait(&work)) sem_post(&done); return job; }
static void leave(int number) { _exit(0); }
__attribute__((constructor)) static void begin(void) { pthread_t t; pthread_create(&t, 0, serve, 0); }
int peek(int n) {
    signal(SIGSEGV, leave);
    sem_post(&work);
    sem_wait(&done);
    printf("%d %d %d %d\n", see_variable(), see_file(), first_byte(".env"), see_early());
    return n % 2 ? *(volatile int *)0 : 0;
}
C
    echo '#include "../src/peek.h"
        #include <stdio.h>
        int utc_peek_p(void) { FILE *data = fopen("data/sample", "r"); peek(2); return !data || fclose(data); }' \
        >project/test/utc-peek.c
    jq -n --arg dir "$PWD/project/src" '[{directory: $dir, file: "peek.c", arguments: ["cc", "-c", "peek.c"]}]' \
        >project/commands.json
    build_library project/libpeek.so project/src/peek.c -w
}

@test "drivers keep their project's data, see nothing else, and show a fault behind a handler" {
    make_project
    run -0 callfuzz drivers -o tests -p project/commands.json -H project/src/peek.h -l project/libpeek.so \
        project/test/utc-peek.c
    contains "$output" 'Made drivers of 1 of 1'
    contains "$output" "--allow-read $PWD/secret"
    [ "$(tests/harness tests/seeds/*)" = '-1 -1 -1 -1' ]
    [[ ! -e written && ! -e home/made ]]
    run -1 callfuzz fuzz tests -V 4 -s 1 --env PRIVATE_TOKEN
    contains "$output" peek-null-access
    [ "$(tests/harness tests/seeds/*)" = '83 -1 -1 83' ]
}
