# Prints a rule file as the last three members of a struct builtin_file (shim/loader/builtin.h).
# tests/unit/test_builtin.c compares the result with libconfig's.

function fail(message) {
    printf "%s:%d: %s\n", FILENAME, line, message >"/dev/stderr"
    exit 1
}

function take(count, taken, copy) {
    copy = taken = substr(rest, 1, count)
    rest = substr(rest, count + 1)
    line += gsub(/\n/, "", copy)
    return taken
}

function skip_blanks() {
    while (match(rest, /^([ \t\r\n]+|(#|\/\/)[^\n]*)/))
        take(RLENGTH)
}

function accept(characters) {
    skip_blanks()
    return rest != "" && index(characters, substr(rest, 1, 1)) && take(1) != ""
}

# In a rule file, a backslash that starts no escape stands for itself.
function as_c_string(text, result, character, i) {
    for (i = 1; i <= length(text); i++) {
        character = substr(text, i, 1)
        if (character == "\\" && index("\\\"tnrf", substr(text, i + 1, 1)))
            character = character substr(text, ++i, 1)
        else if (character == "\\" || character == "?")
            character = "\\" character
        else if (character == "\n")
            character = "\\n"
        result = result character
    }
    return result
}

function read_strings(text) {
    while (match(rest, /^"([^"\\]|\\.)*"/)) {
        text = text substr(take(RLENGTH - 1), 2)
        take(1)
        skip_blanks()
    }
    return text
}

function read_member(name, name_line, settings_before, words_before) {
    if (!match(rest, /^[a-z_]+/))
        fail("a key is expected")
    name_line = line
    name = take(RLENGTH)
    if (!accept("=:"))
        fail("= is expected")
    settings_before = setting_count
    words_before = words
    read_value(name, name_line)
    accept(";,")
    if (name != "examples" && name != "counterexamples")
        return 1
    setting_count = settings_before
    words = words_before
    return 0
}

function read_members(closer, count) {
    for (skip_blanks(); closer == "" ? rest != "" : !accept(closer); skip_blanks())
        count += read_member()
    return count + 0
}

function read_elements(closer, count) {
    for (; !accept(closer); count++) {
        read_value("", line)
        accept(",")
    }
    return count + 0
}

function read_value(name, first_line, place, type, number) {
    place = ++setting_count
    words = words "\n\"" name "\\0\""
    number = 0
    if (accept("{")) {
        type = "GROUP"
        number = read_members("}")
    } else if (accept("(")) {
        type = "LIST"
        number = read_elements(")")
    } else if (accept("[")) {
        type = "ARRAY"
        number = read_elements("]")
    } else if (rest ~ /^"/) {
        type = "STRING"
        words = words " \"" as_c_string(read_strings()) "\\0\""
    } else if (match(rest, /^(true|false)/)) {
        type = "BOOL"
        number = take(RLENGTH) == "true"
    } else if (match(rest, /^[0-9][0-9.]*/)) {
        number = take(RLENGTH)
        type = index(number, ".") ? "FLOAT" : "INT"
    } else {
        fail("a value is expected")
    }
    settings[place] = "{CONFIG_TYPE_" type ", " first_line ", " number "}"
}

{ rest = rest $0 "\n" }

END {
    line = 1
    setting_count = 1
    words = "\"\\0\""
    count = read_members("")
    settings[1] = "{CONFIG_TYPE_GROUP, 0, " count "}"
    print setting_count ", (const struct builtin_setting[]){"
    for (i = 1; i <= setting_count; i++)
        print settings[i] ","
    print "},\n" words
}
