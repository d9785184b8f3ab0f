# Prints the man page.

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    while (match(text, /`[^`]*`/))
        text = substr(text, 1, RSTART - 1) "\\fB" substr(text, RSTART + 1, RLENGTH - 2) "\\fR" substr(text, RSTART + RLENGTH)
    gsub(/\n\./, "\n\\&.", text)
    sub(/\n$/, "", text)
    return "\\&" text
}

function item(term, text) {
    print ".TP\n" term "\n" roff(text)
}

END {
    print ".TH KILN 1 \"\" \"kiln " version "\" \"User Commands\"\n.nr HY 0\n.nh\n.ad l"
    print ".SH NAME\nkiln \\- compile tensor graphs ahead of time into native libraries"
    print ".SH SYNOPSIS"
    for (c = 1; c <= commands; c++)
        print ".SY \"kiln " name[c] "\"\n" roff(substr(usage[c], length("kiln " name[c] " ") + 1)) "\n.YS"
    print ".SH DESCRIPTION"
    print "kiln turns a function exported from JAX, TensorFlow or PyTorch into a library with a C header.\n.PP"
    print roff(overview)

    print ".SH COMMANDS"
    for (c = 1; c <= commands; c++) {
        print ".SS kiln " name[c] "\n" roff(details[c])
        for (o = 1; o <= options[c]; o++) {
            term = (short[c, o] ? "`" short[c, o] "`, " : "") "`" long[c, o] "`"
            item(roff(term) (value[c, o] ? " \\fI" roff(value[c, o]) "\\fR" : ""), help[c, o])
        }
    }

    print ".SH ENVIRONMENT"
    item(".B KILN_NUM_THREADS", "The default number of threads, for the command and for compiled libraries.")
    item(".B KILN_POISON", "Set to 1, makes `kiln run` check how the compiled code uses memory.")
    item(".B CUDA_HOME, CUDA_PATH", "Where `--target cuda` looks first for the CUDA Toolkit.")
    item(".B TMPDIR", "Where temporary files go.")
    print ".SH EXIT STATUS"
    item(0, "Success.")
    item(1, "Bad input or a failed run. No partial output is left.")
    item(2, "A wrong command line.")
    print ".SH EXAMPLES\n.EX"
    print roff("kiln compile crf.mlir -o libcrf.so\ncc main.c -L. -lcrf -o crf\nkiln bench libcrf.so") "\n.EE"
    print ".SH SEE ALSO\nThe whole manual is in\n.I share/doc/kiln\nunder the prefix that kiln is installed in."
}
