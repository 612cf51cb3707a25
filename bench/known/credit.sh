# Finding the bug behind a failure, by replaying it on builds with more and more patches. A case is
# the words LABEL PROGRAM [INPUT]..., with paths from the folder $run. Its label is the verdict of
# a finding, or else `crash` or `leak`.
# shellcheck shell=bash disable=SC2154 # known.sh and builds.sh set the variables.

# In seconds of processor time. The gap keeps a slow case from passing for a cured hang.
readonly PASS_WITHIN=2 FAIL_AFTER=6
readonly SANITIZER=symbolize=0:detect_odr_violation=0:allocator_may_return_null=1:max_allocation_size_mb=1024

# confined [OPTION OF BWRAP]... COMMAND...: it can write only to a small /tmp of its own.
confined() {
    bwrap --unshare-net --unshare-pid --unshare-ipc --die-with-parent --new-session --cap-drop ALL \
        --ro-bind / / --dev /dev --proc /proc --tmpfs /run --size $((256 << 20)) --tmpfs /tmp \
        --ro-bind "$work" "$work" --chdir "$run" --unsetenv TMPDIR "$@"
}

# replay LIBRARY SECONDS CASE: with LIBRARY in the place of build 0, to which all programs are linked.
replay() {
    local words options=$SANITIZER:hard_rss_limit_mb=2048
    read -ra words <<<"$3"
    [[ ${words[0]} != crash ]] || options+=:detect_leaks=0
    confined --ro-bind "$1" "$home/builds/0/$file" --setenv ASAN_OPTIONS "$options" \
        timeout -s KILL $(($2 * 10)) prlimit --cpu="$2" --core=0 setarch -R "${words[@]:1}" \
        </dev/null &>/dev/null
}

passes() {
    replay "$1" "$PASS_WITHIN" "$2"
}

fails() {
    ! replay "$1" "$FAIL_AFTER" "$2"
}

# is_cured BEFORE AFTER CASE: twice over, so that a case which fails by chance earns nothing.
is_cured() {
    passes "$2" "$3" && fails "$1" "$3" && passes "$2" "$3" && fails "$1" "$3"
}

# credit CASE...: of the cases that fail on the release and pass with all fixes, finds the first patch
# with which each passes. Prints one case for each label and bug, as JSON. `bug` is null if that patch
# is not in the list.
credit() {
    local before after patched case cases=() left count patch key
    local -A seen=()
    before=$(library_of 0)
    passes "$before" 'crash true' || die "nothing can be replayed; check that bubblewrap works"
    (($# > 0)) || return 0
    patched=$(library_of "${#series[@]}")
    for case; do
        if passes "$patched" "$case" && fails "$before" "$case"; then cases+=("$case"); fi
    done
    for ((count = 1; count <= ${#series[@]} && ${#cases[@]} > 0; count++)); do
        after=$(library_of "$count") patch=${series[count - 1]} left=()
        ! cmp -s "$before" "$after" || continue
        for case in "${cases[@]}"; do
            key="${case%% *} ${bug_of[$patch]:-$patch}"
            if fails "$after" "$case"; then
                left+=("$case")
            elif [[ -z ${seen[$key]:-} ]] && is_cured "$before" "$after" "$case"; then
                seen[$key]=1
                jq -n --arg bug "${bug_of[$patch]:-}" --arg patch "$patch" --arg case "$case" \
                    '{bug: (if $bug == "" then null else $bug end), $patch,
                      label: ($case | sub(" .*"; "")), command: ($case | sub("^[^ ]* "; ""))}'
            fi
        done
        before=$after cases=("${left[@]}")
    done
}
