#include "tests/support/baseline.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/e2e.h"

Observation observe(Command command) {
    unlink("notes");
    Result result = run(command);
    return (Observation){result, file_exists("notes") ? read_file("notes") : bytes_of("")};
}

static void print_command(Command command) {
    print_error("the shim changed:");
    for (const char *const *word = command.argv; word != NULL && *word != NULL; word++) {
        print_error(" '%s'", *word);
    }
    print_error(" %s\n", command.shell != NULL ? command.shell : "");
}

static bool same_bytes(Bytes first, Bytes second) {
    return first.size == second.size && memcmp(first.data, second.data, first.size) == 0;
}

static bool same_observation(Observation first, Observation second) {
    return first.result.status == second.result.status && same_bytes(first.notes, second.notes) &&
           same_bytes(first.result.out, second.result.out) &&
           same_bytes(first.result.err, second.result.err);
}

void assert_same_observation(Command command, Observation actual, Observation expected) {
    if (!same_observation(actual, expected)) {
        print_command(command);
    }
    assert_same_result(actual.result, expected.result);
    assert_bytes(actual.notes, expected.notes);
}

Observation assert_only_noise_is_lost(Command command) {
    if (command.rules == NULL) {
        command.rules = DROP_NOISE_ANYWHERE;
    }
    command.shim = false;
    Observation expected = observe(command);
    if (!has_text(expected.result.out, "NOISE") && !has_text(expected.result.err, "NOISE")) {
        fail_test("the baseline has no noise\n%s", describe_result(expected.result));
    }
    expected.result.out = lines_without(expected.result.out, "NOISE");
    expected.result.err = lines_without(expected.result.err, "NOISE");

    command.shim = true;
    Observation actual = observe(command);
    assert_same_observation(command, actual, expected);
    return actual;
}

static size_t length_of(const char *const *list) {
    size_t length = 0;
    while (list[length] != NULL) {
        length++;
    }
    return length;
}

const char *const *joined(const char *const *first, const char *const *second) {
    size_t first_length = length_of(first);
    size_t second_length = length_of(second);
    const char **both = test_memory((first_length + second_length + 1) * sizeof *both);
    memcpy(both, first, first_length * sizeof *both);
    memcpy(both + first_length, second, second_length * sizeof *both);
    return both;
}

Bytes numbered_lines(const char *prefix, size_t count) {
    Buffer lines = {0};
    append_text(&lines, "");
    for (size_t number = 0; number < count; number++) {
        char ending[32];
        snprintf(ending, sizeof ending, " %zu\n", number);
        append_text(&lines, prefix);
        append_text(&lines, ending);
    }
    return lines.bytes;
}

void assert_numbered_lines(Bytes output, const char *prefix, size_t count) {
    assert_bytes(lines_with(output, prefix), numbered_lines(prefix, count));
}

long noted_number(Bytes notes, const char *name) {
    const char *note = strstr(notes.data, formatted("%s ", name));
    if (note == NULL) {
        fail_test("the host did not note \"%s\": %s", name, notes.data);
    }
    return strtol(note + strlen(name), NULL, 10);
}
