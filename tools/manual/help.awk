# Reads the help that `write` gathers, for the script of one format to print in its END rule. It sets:
#   version, commands             the version, and the number of commands
#   overview                      the closing lines of `kiln --help`
#   name, summary, usage, details, options [c]     of command c, from 1; `options` is their number
#   long, short, value, help, offer [c, o]         of its option o, from 1
# An offer is what a shell completes after the option: "" for a switch, "files", "folders", "passes", "nothing", or
# "=" and then words. Passes and words are completed after a comma too.

function offer_for(option, placeholder,    words) {
    if (placeholder == "")
        return ""
    if (option == "--emit")
        return "=" kinds
    if (option == "--cpu")
        return "=" substr(processors, 2)
    if (option == "--triple")
        return "=" substr(triples, 2)
    if (option ~ /-pass(es)?$/)
        return "passes"
    if (placeholder ~ /^[a-z]+(\|[a-z]+)+$/) {
        words = placeholder
        gsub(/\|/, " ", words)
        return "=" words
    }
    return placeholder ~ /FOLDER/ ? "folders" : placeholder ~ /FILE|INPUT|OUTPUT/ ? "files" : "nothing"
}

# Removes the first word of `rest`, with one space after it, and returns the word.
function take_word(    word) {
    match(rest, /^[^ ]* ?/)
    word = substr(rest, 1, RLENGTH)
    rest = substr(rest, RLENGTH + 1)
    sub(/,? $/, "", word)
    return word
}

function read_option(line,    o) {
    o = ++options[current]
    rest = substr(line, 3)
    short[current, o] = rest ~ /^--/ ? "" : take_word()
    long[current, o] = take_word()
    value[current, o] = take_word()
    offer[current, o] = offer_for(long[current, o], value[current, o])
    sub(/^ +/, "", rest)
    help[current, o] = rest
}

NR == 1 {
    version = $2
    next
}
NR == 2 {
    kinds = $0
    gsub(/.* expects |, found .*|,| or/, "", kinds)
    next
}
/^KILN_PROCESSOR/ {
    split($0, row, "\"")
    if (!index(triples, " " row[2] "-"))
        triples = triples " " row[2] "-linux-gnu"
    processors = processors " " row[4]
    next
}
/^usage: kiln [a-z]/ {
    usage[++current] = substr($0, length("usage: ") + 1)
    next
}
!current && /^  [a-z]/ {
    name[++commands] = $1
    sub(/^ +[^ ]+ +/, "")
    summary[commands] = $0
    next
}
!current && commands && /./ { overview = overview $0 "\n" }
current && /^  -/ { read_option($0) }
current && /^[^ ]/ { details[current] = details[current] $0 "\n" }

# The text within a shell's single quotes.
function quoted(text) {
    gsub(/'/, "'\"'\"'", text)
    return "'" text "'"
}
