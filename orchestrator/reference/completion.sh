# shellcheck shell=bash
# bash completion for fairway. It works with or without the bash-completion package.

# Lines of: command, word, the name of the word's value, help.
_fairway_table() {
    cat <<'END'
@TABLE@
END
}

# _fairway_values VALUE TYPED: adds the choices for a value such as FILE, RUN or local|mpi.
_fairway_values() {
    local choices choice run
    IFS='|' read -ra choices <<<"$1"
    for choice in "${choices[@]}"; do
        case $choice in
        FILE* | PATH | COMMAND) compopt -o default ;;
        DIR | FOLDER) compopt -o dirnames ;;
        RUN)
            for run in .fairway/runs/"$2"*; do
                [[ ! -d $run ]] || COMPREPLY+=("${run##*/}")
            done
            ;;
        [[:lower:]]*) [[ $choice != "$2"* ]] || COMPREPLY+=("$choice") ;;
        esac
    done
}

_fairway() {
    local typed=$2 option=$3 wanted=fairway command word value words=() operand=""
    COMPREPLY=()
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        compopt -o default
        return
    fi
    # bash makes three words of --engine=mpi.
    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != help ]]; then wanted=${COMP_WORDS[1]}; fi

    while read -r command word value _; do
        if [[ $command != "$wanted" ]]; then
            continue
        elif [[ $word == operand ]]; then
            operand=$value
        elif [[ $word == "$option" && $value != - ]]; then
            _fairway_values "$value" "$typed"
            return
        elif [[ $word == "$typed"* && $word != -? ]]; then
            words+=("$word")
        fi
    done < <(_fairway_table)
    if [[ $operand && $typed != -* ]]; then
        _fairway_values "$operand" "$typed"
    else
        COMPREPLY=(${words[@]+"${words[@]}"})
    fi
}

complete -F _fairway fairway
