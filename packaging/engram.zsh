#compdef engram

# Rows of four: a scope, a word that may follow it, what that takes, and its help.
local -a table=(
        # @WORDS@
)
local -A takes_of
local -a switches verbs
local scope= pending= store= where word takes help

for where word takes help in "${table[@]}"; do
    takes_of+=("${where/[*+]/*}/$word" "$takes")
done

# Sets `pending` if the word is an option that takes a value.
_engram_expect() {
    local own=$scope/$1 shared="*/$1"
    pending=${${takes_of[$own]-$takes_of[$shared]}:#flag}
}

for word in "${(@)words[2,CURRENT-1]}"; do
    where=$scope/$word
    if [[ -n $pending ]]; then
        pending=
    elif [[ $word == -- ]]; then
        pending=file
        break
    elif [[ $word == -* ]]; then
        _engram_expect $word
    elif (( ${+takes_of[$where]} )); then
        scope=${scope:+$scope }$word
    fi
done
if [[ -z $pending && $PREFIX == --*=* ]]; then
    _engram_expect ${PREFIX%%=*}
    compset -P 1 '*='
fi

where=$scope/+
if [[ -z $scope ]] || (( ${+takes_of[$where]} )); then store=+; fi
for where word takes help in "${table[@]}"; do
    if [[ $word == -* && ( $where == "$scope" || $where == '*' || $where == "${store:-*}" ) ]]; then
        switches+=("$word:$help")
    elif [[ $word == [a-z]* && $where == "$scope" ]]; then
        verbs+=("$word:$help")
    fi
done

case $pending in
text) _message 'a value' ;;
file) _files ;;
'='*) compadd -- ${=pending#=} ;;
*)
    if [[ $PREFIX == -* ]]; then
        _describe -t options option switches
    elif (( $#verbs )); then
        _describe -t commands command verbs
    else
        _files
    fi
    ;;
esac
