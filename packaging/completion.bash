# Bash completion for logctl. It reads the program's own --help, so it knows every option.
# shellcheck shell=bash

_logctl() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 words='' help
    # Bash splits --format=csv at the equals sign.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}

    if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then
        help=$("$program" --help 2>/dev/null)
        words=$(sed -nE '/^Commands:/,/^$/ s/^  ([a-z-]+) .*/\1/p' <<<"$help")
        [[ $word == -* ]] && words='--help --version'
    else
        help=$("$program" help "${COMP_WORDS[1]}" 2>/dev/null)
        if [[ $word == -* ]]; then
            words=$(sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p' <<<"$help")
        elif [[ $previous =~ ^--[a-z-]+$ ]]; then
            # An option's choices are those that its help lists as "a, b or c".
            words=$(sed -nE "/^  (-., )?$previous [A-Z,.]+ / { s/ \([^)]*\)//g
                s/.*[ :] (([a-z-]+, )+[a-z-]+) or ([a-z-]+)\$/\1 \3/; T; s/,//g; p }" <<<"$help")
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

# Where nothing above applies, bash offers file names.
complete -o default -F _logctl logctl
