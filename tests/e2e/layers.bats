# The check on the order of the folders, on a small tree that is made up.

setup() {
    layers=$BATS_TEST_DIRNAME/../../scripts/layers.sh
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p base campaign/afl cli
    echo '#include <stdio.h>' >base/file.h
    printf '#include "%s"\n' base/file.h campaign/campaign.h >campaign/afl/child.c
    echo '#include "campaign/afl/child.h"' >cli/main.c
}

@test "includes of a folder's own files and of earlier folders pass" {
    run "$layers" .
    [[ $status == 0 && -z $output ]]
}

@test "an include of a later folder fails, and is named by file and line" {
    echo '#include "cli/cli.h"' >>campaign/afl/child.c
    run "$layers" .
    [[ $status == 1 && $output == 'campaign/afl/child.c:3: campaign/ may not use cli/' ]]
}

@test "a folder that has no place in the order fails" {
    mkdir extra
    echo '#include "base/file.h"' >extra/new.c
    run "$layers" .
    [[ $status == 1 && $output == 'extra/new.c:1: extra/ has no place in the order'* ]]
}
