# Running many measurements: one to a core, and none of them twice.
# shellcheck shell=bash disable=SC2154 # The script that sources this sets `HERE` and `work`.

allowed_cores() {
    local range
    sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status | tr , '\n' | while read -r range; do
        seq "${range%-*}" "${range#*-}"
    done
}

# lane CORE FOLDER FUNCTION JOB...: takes, one by one, the jobs that no other lane has taken.
lane() {
    local job
    taskset -c -p "$1" "$BASHPID" >/dev/null
    for job in "${@:4}"; do
        mkdir "$2/$job" 2>/dev/null || continue
        # In the background, so that a failed step ends this job and not the lane.
        "$3" "$job" "$1" &
        wait $! || true
    done
}

# run_lanes CORES FUNCTION JOB...: starts `FUNCTION JOB CORE` for each job in order, as soon as one
# of so many cores is free. Each lane is a process group, so that it can be stopped with all that it
# started.
run_lanes() {
    local core taken lanes=()
    taken=$(mktemp -d)
    trap 'kill -- "${lanes[@]/#/-}" 2>/dev/null || true; rm -rf "$taken"; exit 2' INT TERM HUP
    for core in $(allowed_cores | tail -n "$1"); do
        set -m
        (set +m && lane "$core" "$taken" "${@:2}") </dev/null &
        set +m
        lanes+=($!)
    done
    wait
    trap - INT TERM HUP
    rm -rf "$taken"
}

# run_driver RESULT NAME SECONDS SEED: leaves the figures of driver.sh in the JSON file RESULT, unless
# they are there already, and its log beside them.
run_driver() {
    mkdir -p "${1%/*}"
    [[ ! -e $1 ]] || return 0
    echo "running the drivers of $2 for $3 s" >&2
    "$HERE/driver.sh" "$work" "${@:2}" >"$1.part" 2>"${1%.json}.log"
    mv "$1.part" "$1"
}
