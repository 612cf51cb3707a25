# Bash completion for callfuzz. The build appends _callfuzz_verbs, and _callfuzz_options, which gives
# each option of a verb as SPELLING=KIND. It uses nothing from the bash-completion package.
# shellcheck shell=bash

# _callfuzz_offer WORD COMPGEN_OPTION...
_callfuzz_offer() {
    mapfile -t COMPREPLY < <(compgen "${@:2}" -- "$1")
}

# Readline knows best how to quote a path, so it is left to find them. `compopt` fails when the
# function is not called by readline.
_callfuzz_paths() {
    compopt -o "$1" 2>/dev/null || true
}

# _callfuzz_value WORD KIND
_callfuzz_value() {
    case $2 in
    file | flag | '') _callfuzz_paths default ;;
    folder) _callfuzz_paths dirnames ;;
    command) _callfuzz_offer "$1" -c ;;
    package) _callfuzz_offer "$1" -W "$(pkg-config --list-all 2>/dev/null | cut -d ' ' -f 1)" ;;
    *,*) _callfuzz_offer "$1" -W "${2//,/ }" ;;
    esac
}

# _callfuzz_argument VERB WORD PREVIOUS_WORD
_callfuzz_argument() {
    local option spellings='' kind=''
    for option in $(_callfuzz_options "$1"); do
        spellings+=" ${option%=*}"
        [[ ${option%=*} != "$3" ]] || kind=${option#*=}
    done
    if [[ $2 == -* && ${kind:-flag} == flag ]]; then
        _callfuzz_offer "$2" -W "$spellings"
    else
        _callfuzz_value "$2" "$kind"
    fi
}

_callfuzz() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} IFS=$' \t\n'
    COMPREPLY=()
    # Bash splits --name=value into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != = ]] || word=
    if ((COMP_CWORD == 1)); then
        _callfuzz_offer "$word" -W "$(_callfuzz_verbs) --help --version"
    elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        _callfuzz_paths default
    else
        _callfuzz_argument "${COMP_WORDS[1]}" "$word" "$previous"
    fi
}

complete -F _callfuzz callfuzz
