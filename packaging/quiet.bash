# bash completion for quiet(1)

_quiet_offer_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_quiet_offer_presets() {
    _quiet_offer_words "$("${COMP_WORDS[0]}" presets 2>/dev/null | cut -d' ' -f1)"
}

# Where it offers nothing, bash offers file names.
_quiet() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} i
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _quiet_offer_words "run suggest check filter presets --help --version"
        return
    fi
    for ((i = 2; i < COMP_CWORD - 1; i++)); do
        [[ ${COMP_WORDS[i]} != -- ]] || return 0
    done
    case $previous,$current in
    --,*) mapfile -t COMPREPLY < <(compgen -c -- "$current") ;;
    -p,* | --preset,* | presets,[!-]* | presets,) _quiet_offer_presets ;;
    --stream,*) _quiet_offer_words "stdout stderr" ;;
    *,-*)
        _quiet_offer_words "$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null |
            grep -o -- '--[a-z][a-z-]*')"
        ;;
    esac
}

complete -o default -F _quiet quiet
