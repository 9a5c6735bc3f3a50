# shellcheck shell=bash
# Completion for bash. The subcommands, their options and the choices for an option are read from the command's help.

# Prints the words that may follow the option $3 of the subcommand $2, or nothing if its value is not one of a few.
_pantile_choices() {
  case $3 in
  -d) echo auto && "$1" devices | awk '/^[a-z]/ && $1 != "device" && $2 != "absent:" { print $1 }' ;;
  *) "$1" "$2" --help | awk -v option="$3" '$1 == option && $2 ~ /\|/ { gsub(/\|/, " ", $2); print $2 }' ;;
  esac
}

_pantile_words() {
  local pantile=$1 word=$2 previous=$3 name=${COMP_WORDS[1]}
  if ((COMP_CWORD == 1)); then
    "$pantile" --help | sed -n '/^Usage:/,/^$/s/^  pantile \([a-z-]*\).*/\1/p'
    echo --help
  elif [[ $word == -* ]]; then
    "$pantile" "$name" --help | awk '/^  -/ { print $1 }'
  elif [[ $previous == -* ]]; then
    _pantile_choices "$pantile" "$name" "$previous"
  else
    "$pantile" "$name" --help | awk 'NR == 1 && $4 ~ /\|/ { gsub(/\|/, " ", $4); print $4 }'
  fi
}

_pantile() {
  mapfile -t COMPREPLY < <(compgen -W "$(_pantile_words "$@" 2>/dev/null)" -- "$2")
}

# Where there are no words, it completes file names.
complete -o default -F _pantile pantile
