# Prints the completion for bash, which works with or without the bash-completion package.

function reply(offered) {
    if (offered == "folders")
        return "compopt -o filenames 2>/dev/null; mapfile -t COMPREPLY < <(compgen -d -- \"$word\"); return"
    if (offered == "files")
        return "compopt -o default 2>/dev/null; return"
    if (offered == "passes")
        return "choices=$(\"${COMP_WORDS[0]}\" opt --list-passes 2>/dev/null | cut -d ' ' -f 1)"
    return offered == "nothing" ? "return" : "choices=" quoted(substr(offered, 2))
}

END {
    print "# Completion for kiln " version ", written from its help."
    print "_kiln() {"
    print "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices="
    print "    # bash makes three words of --option=value."
    print "    if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi"
    print "    COMPREPLY=()"
    print "    case \"$((COMP_CWORD > 1)) ${COMP_WORDS[1]} $before ${word:0:1}\" in"
    for (c = 1; c <= commands; c++)
        names = names name[c] " "
    print "    0*|'1 help help '*) choices='" names "help --help --version' ;;"
    for (c = 1; c <= commands; c++) {
        all = ""
        for (o = 1; o <= options[c]; o++) {
            all = all (o > 1 ? " " : "") long[c, o]
            pattern = "'1 " name[c] " " long[c, o] " '*" (short[c, o] ? "|'1 " name[c] " " short[c, o] " '*" : "")
            if (offer[c, o])
                print "    " pattern ") " reply(offer[c, o]) " ;;"
        }
        print "    '1 " name[c] " '*' -') choices='" all "' ;;"
    }
    print "    *) " reply("files") " ;;"
    print "    esac"
    print "    local last=${word##*,}"
    print "    mapfile -t COMPREPLY < <(compgen -P \"${word%\"$last\"}\" -W \"$choices\" -- \"$last\")"
    print "}"
    print "complete -F _kiln kiln"
}
