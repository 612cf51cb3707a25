# Getting Debian's packages into the folder $work, without changing the system's apt state.
# shellcheck shell=bash disable=SC2154 # The script that sources this sets `work`.

die() {
    echo "$0: $*" >&2
    exit 2
}

# Runs a step with its output in a log, which is shown only if the step fails.
logged() {
    local log=$work/log/$1.log
    shift
    mkdir -p "$work/log"
    "$@" >"$log" 2>&1 && return
    tail -n 20 "$log" >&2
    die "that step failed; its whole output is in $log"
}

require_packages() {
    local package
    for package; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q ' installed' ||
            die "as root, run: apt-get install $*"
    done
}

private_apt() {
    apt-get -o Dir::Etc::sourcelist="$work/apt/sources.list" -o Dir::Etc::sourceparts=- \
        -o Dir::State::lists="$work/apt/lists" -o Dir::Cache="$work/apt/cache" \
        -o APT::Sandbox::User="$(id -un)" "$@"
}

# Source indexes for the machine's own Debian mirrors, kept apart from the system's apt state.
# The main suite comes first: the security archive lists some versions that it no longer holds.
update_indexes() {
    [[ -e $work/apt/updated ]] && return
    mkdir -p "$work/apt/lists/partial" "$work/apt/cache"
    # shellcheck disable=SC2016 # The fields are apt's, not the shell's.
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' \
        'Created-By: Packages' |
        awk '$2 ~ /^bookworm(-updates|-security)?$/ && $3 == "main" { print "deb-src", $0 }' |
        sort -u -k3,3 -k2,2 >"$work/apt/sources.list"
    [[ -s $work/apt/sources.list ]] || die "apt lists no mirror of Debian 12 (bookworm)"
    logged apt-update private_apt update --error-on=any
    touch "$work/apt/updated"
}

# source_tree PACKAGE: prints the folder of that source package, with Debian's patches applied.
source_tree() {
    local folder=$work/trees/$1
    if [[ ! -d $folder/tree ]]; then
        update_indexes
        mkdir -p "$folder"
        (cd "$folder" && logged "get-$1" private_apt source --download-only --only-source "$1" &&
            logged "unpack-$1" dpkg-source --no-check -x ./*.dsc tree)
    fi
    echo "$folder/tree"
}
