# Prints the completion for zsh.

function escaped(text) {
    gsub(/\[|\]|:/, "\\\\&", text)
    return text
}

function action(offered, placeholder) {
    if (offered ~ /^=/)
        return placeholder ~ /,/ ? "_sequence compadd - " substr(offered, 2) : "(" substr(offered, 2) ")"
    return offered == "files" ? "_files" : offered == "folders" ? "_files -/" : offered == "passes" ? "_kiln_passes" : " "
}

function specify(c, o, spelling) {
    printf " \\\n            %s", quoted("*" spelling "[" escaped(help[c, o]) "]" \
                                         (offer[c, o] ? ":" escaped(value[c, o]) ":" action(offer[c, o], value[c, o]) : ""))
}

END {
    print "#compdef kiln\n# Completion for kiln " version ", written from its help."
    print "local program=$words[1]"
    print "_kiln_passes() {\n    _sequence compadd - ${${(f)\"$($program opt --list-passes 2>/dev/null)\"}%% *}\n}"
    print "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n    local -a subcommands=("
    for (c = 1; c <= commands; c++)
        print "        " quoted(name[c] ":" summary[c])
    print "    )\n    _describe command subcommands\n    return\nfi"
    print "shift words\n((CURRENT--))\ncase $words[1] in"
    for (c = 1; c <= commands; c++) {
        printf "    %s)\n        _arguments -S '*:file:_files'", name[c]
        for (o = 1; o <= options[c]; o++) {
            specify(c, o, long[c, o] (offer[c, o] ? "=" : ""))
            if (short[c, o])
                specify(c, o, short[c, o] (offer[c, o] ? "+" : ""))
        }
        print " ;;"
    }
    print "esac"
}
