# bash completion for quiet(1)

_quiet_offer_words() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_quiet_offer_presets() {
    _quiet_offer_words "$("${COMP_WORDS[0]}" presets 2>/dev/null | cut -d' ' -f1)"
}

_quiet_offer_services() {
    _quiet_offer_words "$("${COMP_WORDS[0]}" status --prometheus 2>/dev/null |
        sed -n 's/^quiet_processes{service="\([A-Za-z0-9_.@\/-]*\)"}.*/\1/p')"
}

# Where it offers nothing, bash offers file names.
_quiet() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} i
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _quiet_offer_words "run audit suggest check filter presets status tail reload pause resume
            forget --help --version"
        return
    fi
    for ((i = 2; i < COMP_CWORD - 1; i++)); do
        [[ ${COMP_WORDS[i]} != -- ]] || return 0
    done
    case $previous,$current in
    --,*) mapfile -t COMPREPLY < <(compgen -c -- "$current") ;;
    -p,* | --preset,* | presets,[!-]* | presets,) _quiet_offer_presets ;;
    --service,*) _quiet_offer_services ;;
    --fail-on,*) _quiet_offer_words "new unused new,unused none" ;;
    --stream,*) _quiet_offer_words "stdout stderr" ;;
    *,-*)
        _quiet_offer_words "$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null |
            grep -o -- '--[a-z][a-z-]*')"
        ;;
    *)
        case ${COMP_WORDS[1]} in
        status | tail | reload | pause | resume | forget) _quiet_offer_services ;;
        esac
        ;;
    esac
}

complete -o default -F _quiet quiet
