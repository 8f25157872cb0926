# awk -v section=N -v version=V -f man.awk PAGE.md
# Turns a page of the manual into a man page. It knows only the Markdown that those pages use:
# headings, paragraphs, bullets, fenced code, code spans, emphasis, links, and tables of two columns.

BEGIN {
    ESCAPES["\\"] = "\\e"
    ESCAPES["-"] = "\\-"
    ESCAPES["'"] = "\\(aq"
    ESCAPES["^"] = "\\(ha"
    ESCAPES["~"] = "\\(ti"
}

function escaped(character) {
    return character in ESCAPES ? ESCAPES[character] : character
}

# The leading \& keeps a line that starts with a dot from being a request.
function code(text,    out, i) {
    for (i = 1; i <= length(text); i++)
        out = out escaped(substr(text, i, 1))
    return "\\&" out
}

function prose(text,    out, i, character, in_span, in_emphasis) {
    while (match(text, /\[[^]]*\]\(([a-z]*\.md|([a-z]*\.md)?#[-a-z0-9_]*)\)/)) {
        out = substr(text, RSTART + 1, index(substr(text, RSTART), "]") - 2)
        text = substr(text, 1, RSTART - 1) out substr(text, RSTART + RLENGTH)
    }
    out = ""
    for (i = 1; i <= length(text); i++) {
        character = substr(text, i, 1)
        if (character == "`")
            out = out ((in_span = !in_span) ? "\\fB" : "\\fR")
        else if (character == "*" && !in_span)
            out = out ((in_emphasis = !in_emphasis) ? "\\fI" : "\\fR")
        else
            out = out escaped(character)
    }
    return "\\&" out
}

/^```/ {
    in_code = !in_code
    print in_code ? ".IP \"\" 2\n.EX" : ".EE"
    next
}
in_code {
    print code($0)
    next
}
/^# / {
    print ".nr HY 0"
    print ".TH " toupper($2) " " section " \"\" \"libquiet " version "\""
    print ".nh\n.ad l\n.SH NAME"
    print substr(code(substr($0, 3)), 3)
    next
}
/^## / {
    print ".SH " toupper(substr($0, 4))
    next
}
/^### / {
    print ".SS " substr($0, 5)
    next
}
/^\|/ {
    # The first two rows are the heading and its rule.
    if (++row > 2) {
        split(substr($0, 3, length($0) - 4), cells, / \| /)
        print ".TP\n" prose(cells[1]) "\n" prose(cells[2])
    }
    next
}
/^- / {
    print ".IP \\(bu 2\n" prose(substr($0, 3))
    next
}
/^$/ {
    row = 0
    in_paragraph = 0
    next
}
{
    if (!in_paragraph++)
        print ".PP"
    print prose($0)
}
