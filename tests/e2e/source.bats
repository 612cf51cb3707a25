# `learn -p`, which reads the library's source.
# shellcheck disable=SC2016 # A dollar sign starts the words of a rule.

load common

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    unset "${!AFL_@}"
}

# list_files FILE...: writes their commands, as gcc would take them.
list_files() {
    jq -n '[$ARGS.positional[] | {directory: env.PWD, file: .,
        command: "gcc -fno-tree-vrp -Werror -MD -MF made.d -I \"my include\" -DWIDE=long -o made.o -c \(.)"}]' \
        --args "$@" >compile_commands.json
}

# build_listed DECLARATIONS DEFINITIONS [MORE SOURCE]...
build_listed() {
    mkdir -p 'my include'
    printf '#include <stddef.h>\n%s\n' "$1" >'my include/own.h'
    printf '#include "own.h"\n#include <string.h>\n%s\n' "$2" >own.c
    build_library libown.so -I'my include' -DWIDE=long own.c "${@:3}"
    callfuzz build -o work -H 'my include/own.h' -l ./libown.so
    list_files own.c
}

source_rules() {
    callfuzz rules work --json | jq -r '.[] | select(.source == "source") | "\(.text) \(.evidence)"' | tee /dev/stderr
}

@test "no rule from the test library's source is wrong, and few are missed" {
    CALLFUZZ=$CALLFUZZ run -0 "$ROOT/bench/source.sh" . accuracy
    [[ $output != *wrong:* ]]
    # The precision, and both recalls, in percent.
    [[ $(awk -F '|' '$2 ~ /%/ && $3 >= 80' <<<"$output" | wc -l) == 3 ]]
}

@test "a rule has its line, replaces an older one, and leaves the user's tree alone" {
    build_listed 'int sum(int size, const char *a, int b);' \
        $'int sum(int size, const char *a, int b) { WIDE all = size;\nfor (int i = 0; i < b; i++) all ^= a[i]; return all > 0; }'
    echo 'int broken(void) { return missing; }' >broken.c
    list_files broken.c own.c start.S
    callfuzz learn work
    run -0 callfuzz learn work -p .
    contains "$output" "Skipped $(pwd -P)/broken.c, which does not compile"
    source_rules | grep -Fx 'func sum[$2] = $len($1) own.c:4: it bounds the accesses to that array'
    [[ ! -e made.d && ! -e made.o ]]
    sed -i 's/a\[i\]/i/' own.c
    build_library libown.so -I'my include' -DWIDE=long own.c
    callfuzz learn work -p compile_commands.json
    source_rules | cut -d' ' -f1-5 | diff - <(echo 'func sum[$2] = $range(0, 4097)')
}

@test "another library's attributes carry through its calls" {
    build_listed 'void wipe(size_t a, char *b);' 'void wipe(size_t a, char *b) { memset(b, 0, a); }'
    callfuzz learn work -p .
    mv work/attributes.json other.json
    mv own.c other.c
    rm -r work
    build_listed 'void wipe(size_t a, char *b); void reset(int mode, char *text, int flags, unsigned n);' \
        'void reset(int mode, char *text, int flags, unsigned n) { if (mode == flags) wipe(n, text); }' other.c
    callfuzz learn work -p .
    [[ -z $(source_rules) ]]
    callfuzz learn work -p . --attributes other.json
    source_rules | cut -d' ' -f1-4 | diff - <(printf '%s\n' 'func reset[$1] = $output' 'func reset[$3] = $len($1)')
}

@test "an output has room and no contents, in every program of a campaign" {
    build_listed 'void name(char *a, int b);' 'void name(char *a, int b) { if (a) *a = 0; if (a && b == 1234567) strcpy(a, "a rather long name"); }'
    callfuzz learn work -p .
    callfuzz fuzz work -V 2 -s 1
    for program in work/out/default/queue/id*; do callfuzz show work "$program"; done | grep -F 'char[' | sort -u >arrays
    grep -F 'char[256] = {}' arrays
    run ! grep -v '= {}$' arrays
}

@test "each kind of bad input gets its cause" {
    build_listed 'int one(void);' 'int one(void) { return 1; }'
    echo 'int two(void) { return 2; }' >two.c
    while IFS='|' read -r json cause; do
        echo "$json" >bad.json
        run -2 callfuzz learn work -p bad.json
        contains "$output" "$cause"
    done <<'END'
[{|bad.json:2
[]|lists no C or C++ file
[{"file": "own.c"}]|entry 1 of bad.json needs
[{"directory": ".", "file": "own.c", "arguments": ["cc"]}]|no file in bad.json compiles
[{"directory": ".", "file": "two.c", "arguments": ["cc"]}]|define none of the API's functions
END
    run -2 callfuzz learn work -p . --attributes bad.json
    contains "$output" 'is not an attributes.json'
    echo '{"version": 2}' >bad.json
    run -2 callfuzz learn work -p . --attributes bad.json
    contains "$output" 'newer callfuzz'
    run -2 callfuzz learn work --attributes bad.json
    contains "$output" 'give -p too'
}
