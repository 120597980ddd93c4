#compdef fairway

# Lines of: command, word, the name of the word's value, help.
_fairway_table() {
    cat <<'END'
@TABLE@
END
}

# _fairway_values VALUE: adds the choices for a value such as FILE, RUN or local|mpi.
_fairway_values() {
    local choice
    for choice in ${(s:|:)1}; do
        case $choice in
        FILE* | PATH) _files ;;
        DIR | FOLDER) _directories ;;
        RUN) compadd -- .fairway/runs/*(N/:t) ;;
        [[:lower:]]*) compadd -- $choice ;;
        esac
    done
}

_fairway() {
    local wanted=fairway option=$words[CURRENT-1] command word value help operand
    local -a described
    local -i dashes=$words[(i)--]
    if ((dashes < CURRENT)); then
        shift dashes words
        ((CURRENT -= dashes))
        _normal
        return
    fi
    if ((CURRENT > 2)) && [[ $words[2] != help ]]; then wanted=$words[2]; fi
    if compset -P 1 '-*='; then option=${IPREFIX%=}; fi

    while read -r command word value help; do
        if [[ $command != $wanted ]]; then
            continue
        elif [[ $word == operand ]]; then
            operand=$value
        elif [[ $word == $option && $value != - ]]; then
            _fairway_values $value
            return
        else
            described+=("$word:$help")
        fi
    done < <(_fairway_table)
    if [[ -n $operand && $PREFIX != -* ]]; then
        _fairway_values $operand
    else
        _describe 'command or option' described
    fi
}

_fairway "$@"
