#!/usr/bin/env bats
# The verb `rules`, and the script that scores its output against the truth.
# shellcheck disable=SC2016 # The dollars are those of rules.

load common

SOURCE=$FIXTURES/rulebook

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    build_library librulebook.so "$SOURCE"/*.c
    callfuzz build -o built -H "$SOURCE/rulebook.h" -l ./librulebook.so
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir work
    ln -s "$BATS_FILE_TMPDIR"/built/{api.json,harness} work
}

rules_where() {
    callfuzz rules work --json | jq -c ".[] | select($1) | $2"
}

score() {
    CALLFUZZ=$CALLFUZZ "$ROOT/bench/score.sh" "$@"
}

@test "a learned rule has its evidence and witness, in JSON and in text" {
    echo 'func rb_bucket[flags] = $non_zero // fault: it divided by 0 [witnesses/1]' >work/learned.rules
    [ "$(rules_where '.source == "fault"' .)" = '{"function":"rb_bucket","argument":1,"kind":"non_zero","source":"fault","text":"func rb_bucket[$1] = $non_zero","evidence":"it divided by 0","witness":"witnesses/1"}' ]
    run -0 callfuzz rules work
    contains "$(tr -s ' ' <<<"$output")" '// rb_bucket($0 hash, $1 flags)
func rb_bucket[$1] = $non_zero // fault: it divided by 0 [witnesses/1]'
}

@test "a field's rule is listed for each argument that holds it, and other rules once" {
    cat >work/user.rules <<'END'
type struct rb_cursor[length] = $range(0, $len(units))
type struct rb_stream[check] = 0
type struct rb_stream = $pinned
func rb_version[$ret] = $static
func_exclude rb_log
END
    run -0 rules_where '.source == "user"' '[.function, .argument, .kind]'
    [ "$(LC_ALL=C sort <<<"$output")" = '["rb_cursor_peek",0,"range"]
["rb_pack",0,"constant"]
["rb_pack_end",0,"constant"]
["rb_pack_init",0,"constant"]
["rb_unpack_init_byte",0,"constant"]
["rb_unpack_prepare",0,"constant"]
["rb_unpack_summary",0,"constant"]
["rb_version",-1,"static"]
[null,null,"exclude"]
[null,null,"pinned"]' ]
}

@test "a rule that was set aside is not listed, nor is what set it aside" {
    about='.function == "rb_checksum" and .argument == 1'
    [ "$(rules_where "$about" '[.kind, .source]')" = '["equal","header"]' ]
    echo 'func rb_checksum[len] = $any' >work/learned.rules
    callfuzz rules work --json | holds "length > 0 and (any($about) | not)"
}

@test "the text can be read back as rules" {
    callfuzz rules work >listed
    before=$(rules_where true .text)
    cp listed work/user.rules
    [ "$(rules_where '.source == "user"' .text)" = "$before" ]
}

@test "warnings go to standard error, and a mistake is an error" {
    echo 'func rb_gone[$0] = $non_null' >work/user.rules
    callfuzz rules work --json 2>messages | holds 'type == "array"'
    contains "$(<messages)" rb_gone
    echo 'func rb_bucket[flag] = $non_zero' >work/user.rules
    run -2 callfuzz rules work
    contains "$output" 'user.rules:1'
}

@test "the truth has over 60 rules, and finds itself" {
    cp "$SOURCE/truth.rules" work/user.rules
    score --json work | holds '.known > 60 and .recall == 100 and all(.false[]; .source == "header")'
}

@test "scoring checks places and operands, whichever way they are spelt" {
    cat >truth <<'END'
type struct rb_span[flags] = $len(bytes)
type struct rb_label[caption] = $non_null
func rb_brightness[pixels] = $len_factors(x, y)
func rb_digest[key] = $cast_from(unsigned char*)
func rb_digest[level] = $len(key)
func rb_pair_hash[a_len] = $len(b)
func rb_uuid_text[id] = $arr_len(16)
func rb_uuid_text[name] = $arr_len(37)
func rb_trace[matrix] = $arr_len(9)
func rb_stretch[mode] = $range(0, 65536)
func rb_count_primes[id] = $range(0, 65536)
func rb_bucket[flags] = $non_zero
// Implied
func rb_digest[level] = $size(key)
func rb_share[rest] = $arr_len(1)
END
    cat >work/user.rules <<'END'
func rb_span_hash[$0][&.$0.flags] = $len([$0][&.$0.bytes])
func rb_label_width[label] = $non_null
func rb_brightness[pixels] = $len_factors(y, x)
func rb_digest[key] = $cast_from(char*)
func rb_digest[level] = $size(key)
func rb_pair_hash[a_len] = $len(a)
func rb_uuid_text[id] = $arr_len(32)
func rb_uuid_text[name] = $arr_len(36)
func rb_trace[matrix] = $arr_len(19)
func rb_stretch[mode] = $range(0, 1024)
func rb_count_primes[id] = $range(0, 1023)
func rb_item_new[$ret] = $owned
END
    score --json work truth >result
    wrong='rb_count_primes rb_label_width rb_pair_hash rb_trace rb_uuid_text'
    [ "$(jq -r '[.false[] | select(.source == "user").function] | sort | join(" ")' result)" = "$wrong" ]
    [ "$(jq -r '[.missed[].function] | sort | join(" ")' result)" = "rb_bucket $wrong" ]
    run -0 score work truth
    contains "$output" 'missed  func rb_bucket[$1] = $non_zero'
    contains "$output" 'Recall    50% (6 of 12 known are reported)'
}
