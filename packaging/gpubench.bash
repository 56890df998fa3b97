# shellcheck shell=bash
# Bash completion for gpubench. The words come from the program, so they are those of its version.

# _gpubench_values PROGRAM COMMAND FLAG: prints the names that the flag takes, if it takes names.
_gpubench_values() {
  case $3 in
    --format)
      "$1" "$2" --help | sed -n '/What stdout carries:/{s/.*carries://;s/,\| or / /g;p}'
      ;;
    --if-busy) echo fail skip ;;
    --if-no-baseline) echo fail pass ;;
    --ignore | --device | --benchmark | --memory | --method | --type | --wait | --clock | --numa | --together | --pattern)
      # A name that is refused brings the list of those that are valid.
      "$1" run "$3=?" 2>&1 | sed -n '/(valid: /{s/.*(valid: \([^)]*\)).*/\1/;s/,//g;p}'
      ;;
  esac
}

_gpubench() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 command=${COMP_WORDS[1]} words="" head=""
  [[ $command != -* ]] || command=run
  # Bash cuts words at each "=" and ":".
  [[ $previous != = || ${COMP_WORDS[COMP_CWORD - 2]} != --* ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  if [[ $word == -* ]]; then
    words=$("$program" "$command" --help | grep -E '^ +-' | grep -oE -- '--[a-z-]+=?' | sort -u)
    ((COMP_CWORD > 1)) || words+=" --version"
  elif ((COMP_CWORD == 1)); then
    words="check soak run list show compare fleet history offload import bandwidthtest"
  elif [[ $command == bandwidthtest || $previous == [=:] || ${COMP_WORDS[COMP_CWORD]} == : ||
    ${COMP_WORDS[COMP_CWORD]} == = && $previous != --* ]]; then
    words=""
  elif [[ $previous == --* && ! $previous =~ ^--(quiet|verbose|dry-run|strict|all|excerpt|anonymous|side-by-side)$ ]]; then
    words=$(_gpubench_values "$program" "$command" "$previous")
    [[ $word != *,* ]] || head=${word%,*},
  elif [[ $command == list ]]; then
    words="devices benchmarks specs topology"
  elif [[ $command == run ]]; then
    words=$("$program" list specs 2>/dev/null | awk 'NR > 2 && $1 ~ /^[[:alnum:]_.-]+$/ { print $1 }')
  fi 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -P "$head" -W "$words" -- "${word#"$head"}")
  [[ ${COMPREPLY[0]:-} != *= ]] || compopt -o nospace 2>/dev/null
}

# Where no word fits, Bash offers files.
complete -o default -F _gpubench gpubench
