# Prints the completion for fish.

function argument(offered) {
    if (offered ~ /^=/)
        return " -x -a " quoted("(__kiln_items " substr(offered, 2) ")")
    if (offered == "passes")
        return " -x -a '(__kiln_items (kiln opt --list-passes | string replace -r \" +\" \\t))'"
    if (offered == "folders")
        return " -x -a '(__fish_complete_directories)'"
    return offered == "files" ? " -r -F" : offered == "nothing" ? " -x" : ""
}

END {
    print "# Completion for kiln " version ", written from its help."
    print "function __kiln_items"
    print "    set -l earlier (commandline -ct | string replace -r '^-[^=]*=' '' | string match -r '.*,')"
    print "    printf '%s\\n' \"$earlier\"$argv\nend"
    print "complete -c kiln -n __fish_use_subcommand -l help -d 'list the commands'"
    print "complete -c kiln -n __fish_use_subcommand -l version -d 'print the version'"
    for (c = 1; c <= commands; c++) {
        print "complete -c kiln -n __fish_use_subcommand -f -a " name[c] " -d " quoted(summary[c])
        for (o = 1; o <= options[c]; o++)
            print "complete -c kiln -n '__fish_seen_subcommand_from " name[c] "' -l " substr(long[c, o], 3) \
                  (short[c, o] ? " -s " substr(short[c, o], 2) : "") argument(offer[c, o]) " -d " quoted(help[c, o])
    }
}
