# Completion for shmtrace and shmtrace_record. It asks the tools, so it knows what they know.

_shmtrace_commands() { shmtrace --help 2>/dev/null | sed -n '/^Reading:/,$ s/^  \([a-z]*\) .*/\1/p'; }

_shmtrace_column() { shmtrace list 2>/dev/null | awk -v column="$1" 'NR > 1 && $column != "-" { print $column }'; }

_shmtrace() {
  local tool=$1 current=$2 previous=$3 commands='' command='' choices='' index trace=()
  [[ $tool == *_record ]] || commands=$(_shmtrace_commands)
  for ((index = 1; index < COMP_CWORD; index++)); do
    case ${COMP_WORDS[index]} in
      --) return ;;
      -[spif]) trace+=("${COMP_WORDS[@]:index:2}") && ((++index)) ;;
      *) [[ -n $command ]] || command=$(grep -xF -- "${COMP_WORDS[index]}" <<<"$commands") ;;
    esac
  done

  case $previous in
    -s | --name) choices=$(_shmtrace_column 1) ;;
    -p | --pid) choices=$(_shmtrace_column 2) ;;
    -i | --shm-id) choices=$(_shmtrace_column 3) ;;
    -f | --file | -o | --output) ;;
    *)
      if [[ $current == -* ]]; then
        choices=$("$tool" ${command:+"$command"} --help 2>/dev/null | grep -oE '^  -[^ ]+' | tr ',' '\n')
      elif [[ $previous == @(-e|--events) || $command == @(enable|disable|filter|trigger) ]]; then
        choices="all $(shmtrace events "${trace[@]}" 2>/dev/null </dev/null | awk '$2 ~ /^0x/ && $1 !~ /:$/ { print $1 }')"
      elif [[ -z $command ]]; then
        choices=$commands
      fi
      ;;
  esac
  # Names come from other processes, so they are never expanded as `compgen -W` would.
  mapfile -t COMPREPLY < <(tr -s ' ' '\n' <<<"$choices" | grep -E '^[[:alnum:]_.-]+$' | sort -u |
    awk -v prefix="$current" 'prefix == "" || index($0, prefix) == 1')
}

complete -o default -F _shmtrace shmtrace shmtrace_record
