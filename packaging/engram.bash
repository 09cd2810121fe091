# Completion of engram for bash.
# shellcheck shell=bash

# Sets `table` to rows of four: a scope, a word that may follow it, what that takes, and its help.
_engram_table() {
    table=(
        # @WORDS@
    )
}

# Sets `takes` for a word in `scope`, or fails.
_engram_find() {
    local i
    for ((i = 0; i < ${#table[@]}; i += 4)); do
        [[ ${table[i + 1]} == "$1" ]] || continue
        [[ ${table[i]} == "$scope" || ${table[i]} == [*+] ]] || continue
        takes=${table[i + 2]}
        return
    done
    return 1
}

# Sets `choices` to the options of `scope` if the word begins with a dash, or else its commands.
_engram_choose() {
    local i store=
    if [[ -z $scope ]] || _engram_find +; then store=+; fi
    for ((i = 0; i < ${#table[@]}; i += 4)); do
        case $1:${table[i + 1]} in
        -*:-*) [[ ${table[i]} == "$scope" || ${table[i]} == [*$store] ]] ;;
        -*) false ;;
        *:[a-z]*) [[ ${table[i]} == "$scope" ]] ;;
        *) false ;;
        esac && choices+=" ${table[i + 1]}"
    done
}

_engram() {
    local table scope='' takes='' pending='' choices='' word current=$2
    _engram_table

    # Readline makes three words of --name=value.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $word == = ]]; then
            continue
        elif [[ -n $pending ]]; then
            pending=
        elif [[ $word == -- ]]; then
            pending='file'
            break
        elif _engram_find "$word"; then
            case $takes in
            '') scope=${scope:+$scope }$word ;;
            flag) ;;
            *) pending=$takes ;;
            esac
        fi
    done

    case $pending in
    text) return ;;
    =*) choices=${pending#=} ;;
    '') _engram_choose "${current:0:1}" ;;
    esac
    if [[ -z $choices ]]; then
        compopt -o default
        return
    fi
    for word in $choices; do
        [[ $word != "$current"* ]] || COMPREPLY+=("$word")
    done
}

complete -F _engram engram
