#!/usr/bin/env bash
# Has a model read Engram's own docs, and then answers questions about them, each in a new process.
#
#   demo.sh BUILD          MODEL chooses another model
set -euo pipefail
cd "$(dirname "$0")/.."

export ENGRAM_STORE=$1/demo-store
program=$1/engram

engram() {
    printf '\n$ engram'
    for word in "$@"; do
        case $word in
        *' '*) printf ' "%s"' "$word" ;;
        *) printf ' %s' "$word" ;;
        esac
    done
    echo
    "$program" "$@"
}

engram add README.md docs/{commands,models,store}.md --model "${MODEL:-smollm2-360m}"
engram search "what happens if the power fails?" -k 2
engram ask "What is the licence of Engram?" -k 2 --max-tokens 48
engram ask "What is the exit status for wrong usage?" -k 2 --max-tokens 48

printf '\nThe last question again, without stored KV:\n'
engram ask "What is the exit status for wrong usage?" -k 2 --max-tokens 48 --reread

printf '\nAsk your own:\n  %s --store %s ask "..."\n' "$program" "$ENGRAM_STORE"
