# AFL++'s own tools on a campaign.

load common
load campaigns

@test "after afl-cmin the corpus is smaller, covers the same, and can seed a new campaign" {
    callfuzz fuzz work -j 2 --afl '-E 20000'
    mkdir all
    local program count=0
    for program in work/out/*/queue/id*; do
        cp "$program" "all/$((++count))"
    done
    AFL_ALLOW_TMP=1 afl-cmin -i all -o few -- work/harness
    (($(find few -type f | wc -l) < count))
    coverage all >before
    (($(wc -l <before) > 20))
    coverage few | diff - before

    mv few work/seeds/
    mv work/out old-out
    load_only
    covers work/out/default/queue before
}

@test "afl-showmap changes nothing in the folder, also when it is given the mutator" {
    find work -type f -exec cksum {} + | sort >before
    afl-showmap -q -o alone -- work/harness work/seeds/pilot-query_add-0
    AFL_CUSTOM_MUTATOR_LIBRARY=work/mutator.so afl-showmap -q -o beside -- work/harness \
        work/seeds/pilot-query_add-0
    [[ -s alone ]]
    cmp alone beside
    find work -type f -exec cksum {} + | sort | diff - before
}

@test "afl-tmin simplifies a crash's data, and what it leaves is a program with the same fault" {
    callfuzz build -o work -H "$ROOT/examples/query.h" -l "$BATS_FILE_TMPDIR/libquery.so"
    printf '%s\n' '<0> load char[] = [120, 121, 122, 61, 37]' '<1> load char* = &<0>' \
        '<2> load size_t = 5' '<3> call query_parse ? (<1>, <2>)' >crash.txt
    callfuzz pack work crash.txt -o crash
    afl-tmin -i crash -o plain -- work/harness
    run -1 callfuzz run work plain
    contains "$output" 'query_parse'
    grep -q xyz crash
    run ! grep -q xyz plain
}

@test "afl-whatsup adds up the instances, and afl-plot draws one" {
    # In its first minute, afl-fuzz records a point only as it stops.
    callfuzz fuzz work -j 2 -V 1
    callfuzz fuzz work -j 2 -V 2
    run -0 afl-whatsup -d work/out
    contains "$output" 'Dead or remote : 2'
    contains "$output" "/$(figure work/out/default-2 corpus_count) "
    afl-plot work/out/default plots
    [[ -s plots/index.html && -s plots/edges.png && -s plots/exec_speed.png ]]
}
