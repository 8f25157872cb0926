// Files, syslog and the journal. Every socket here is in the test's own scratch folder.
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include "tests/support/baseline.h"
#include "tests/support/e2e.h"

enum {
    LARGEST_DATAGRAM = 1 << 20,
    // More than a socket's queue or a pipe holds.
    FLOOD_LINES = 20000,
};

static const char *host(void) {
    return build_host("rules/script.c", "-O0");
}

static const char *route_noise(const char *destination, const char *more_keys) {
    return formatted(LONG_HOLD
                     "rules = ({ name = \"noise\"; match = \"^NOISE\"; action = \"route\";"
                     " to = \"%s\"; %s });",
                     destination, more_keys);
}

static Command script(const char *rules, const char *const *steps) {
    return (Command){.argv = joined(LIST(host()), steps), .shim = true, .rules = rules};
}

static Command print_file(const char *rules, Bytes text) {
    const char *replay = build_host("output/replay.c", "-O2");
    return (Command){.argv = joined(LIST(replay), LIST("write", "4096")),
                     .shim = true,
                     .rules = rules,
                     .input_file = write_file_bytes("input", text)};
}

static void assert_one_warning(Bytes err, const char *destination, const char *reason) {
    assert_matches(err, "^quiet: [^\n]+\n$");
    assert_has(err, destination);
    assert_has(err, reason);
}

// Files

static void file_is_appended_to(void **state) {
    (void)state;
    write_file("log", "earlier\n");
    const char *const *steps = LIST("print:NOISE 1\nkept", "print_to_stderr:NOISE 2");
    assert_output(run(script(route_noise("file:log", ""), steps)), "kept\n", "");
    assert_text(read_file("log"), "earlier\nNOISE 1\nNOISE 2\n");
}

static void path_names_the_program_and_each_process(void **state) {
    (void)state;
    const char *const *steps =
        LIST("print:NOISE before", "print_in_child:NOISE child", "print:NOISE after");
    Observation seen = observe(script(route_noise("file:{program}.{pid}.log", ""), steps));
    assert_output(seen.result, "", "");
    assert_text(read_file(formatted("script.%d.log", seen.result.pid)),
                "NOISE before\nNOISE after\n");
    assert_text(read_file(formatted("script.%ld.log", noted_number(seen.notes, "child"))),
                "NOISE child\n");
}

static void relative_path_starts_at_the_rule_file(void **state) {
    (void)state;
    write_file("config/own.conf", route_noise("file:log", ""));
    make_folder("elsewhere");
    Command command = script(NULL, LIST("change_folder:elsewhere", "print:NOISE"));
    command.env = LIST("QUIET_CONFIG=config/own.conf");
    assert_output(run(command), "", "");
    assert_text(read_file("config/log"), "NOISE\n");
}

// The host prints NOISE 1 and waits. Once it is resumed, it prints NOISE 2 and ends.
static Process *start_and_pause(const char *destination) {
    Command command = script(route_noise(destination, ""),
                             LIST("print:NOISE 1", "pause:paused", "print:NOISE 2"));
    command.interactive = true;
    Process *process = start(command);
    await_out(process, "paused\n");
    return process;
}

static Result resume(Process *process) {
    send_input(process, "\n");
    return finish(process);
}

static void assert_rotation_is_followed(const char *rotation) {
    Process *process = start_and_pause("file:log");
    assert_output(run((Command){.shell = rotation}), "", "");
    assert_output(resume(process), "paused\n", "");
    assert_text(read_file("log.1"), "NOISE 1\n");
    assert_text(read_file("log"), "NOISE 2\n");
}

static void rotation_by_renaming(void **state) {
    (void)state;
    assert_rotation_is_followed("mv log log.1");
}

static void rotation_by_renaming_and_creating(void **state) {
    (void)state;
    assert_rotation_is_followed("mv log log.1 && touch log");
}

static void rotation_by_copying_and_truncating(void **state) {
    (void)state;
    assert_rotation_is_followed("cp log log.1 && truncate -s 0 log");
}

static void rotation_by_removing(void **state) {
    (void)state;
    assert_rotation_is_followed("cp log log.1 && rm log");
}

static void processes_share_a_file_without_tearing(void **state) {
    (void)state;
    const char *workers = "for name in a b c d; do seq -f \"NOISE $name %.0f\" 0 4999 & done; wait";
    assert_output(run_with_shim((Command){.shell = workers, .rules = route_noise("file:log", "")}),
                  "", "");
    Bytes log = read_file("log");
    for (const char *name = "abcd"; *name != '\0'; name++) {
        assert_numbered_lines(log, formatted("NOISE %c", *name), 5000);
    }
}

// The shim must neither write to the host's data file nor close it.
static void route_while_descriptors_are_reused(const char *destination) {
    const char *const *steps =
        LIST("note_free_descriptor:before", "print:NOISE 1", "note_free_descriptor:after",
             "reuse_descriptors:data", "print:NOISE 2", "write_to_reused_descriptors:x");
    Observation seen = observe(script(route_noise(destination, ""), steps));
    assert_output(seen.result, "", "");
    assert_text(seen.notes, "before 3\nafter 3\n");
    assert_matches(read_file("data"), "^x+$");
}

static void file_survives_the_reuse_of_every_descriptor(void **state) {
    (void)state;
    route_while_descriptors_are_reused("file:log");
    assert_text(read_file("log"), "NOISE 1\nNOISE 2\n");
}

// Sockets

static int listen_on(const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", scratch_path(name));
    int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    assert_return_code(listener, errno);
    assert_return_code(bind(listener, (struct sockaddr *)&address, sizeof address), errno);
    return listener;
}

static const char *socket_destination(const char *protocol) {
    return formatted("%s:%s", protocol, scratch_path("socket"));
}

typedef struct {
    bool arrived;
    Bytes payload;
    int attached; // A descriptor, or -1.
} Datagram;

static Datagram receive(int listener) {
    static char payload[LARGEST_DATAGRAM];
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){payload, sizeof payload},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(listener, &message, MSG_CMSG_CLOEXEC);
    if (size < 0) {
        assert_int_equal(errno, EAGAIN);
        return (Datagram){.payload = bytes_of(""), .attached = -1};
    }
    assert_false(message.msg_flags & (MSG_TRUNC | MSG_CTRUNC));
    Datagram datagram = {true, copy_bytes((Bytes){payload, (size_t)size}), -1};
    if (CMSG_FIRSTHDR(&message) != NULL) {
        assert_int_equal(control.header.cmsg_len, CMSG_LEN(sizeof(int)));
        memcpy(&datagram.attached, control.space + CMSG_LEN(0), sizeof(int));
    }
    return datagram;
}

static void assert_no_more_and_close(int listener) {
    assert_false(receive(listener).arrived);
    close(listener);
}

static const struct {
    const char *name;
    int severity;
} levels[] = {
    {"error", LOG_ERR},   {"warn", LOG_WARNING}, {"info", LOG_INFO},
    {"debug", LOG_DEBUG}, {"trace", LOG_DEBUG},
};

static pid_t route_at_level(const char *protocol, const char *level) {
    const char *rules =
        route_noise(socket_destination(protocol), formatted("level = \"%s\";", level));
    Result result = run(script(rules, LIST("print:NOISE 100%s\nkept")));
    assert_output(result, "kept\n", "");
    return result.pid;
}

static void syslog_datagram_has_priority_tag_and_pid(void **state) {
    (void)state;
    int listener = listen_on("socket");
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        pid_t pid = route_at_level("syslog", levels[i].name);
        assert_matches(receive(listener).payload, formatted("^<%d>script\\[%d\\]: NOISE 100%%s$",
                                                            LOG_USER | levels[i].severity, pid));
    }
    assert_no_more_and_close(listener);
}

// The host's tag and facility cannot be read back without logging to the machine's own socket. So
// this shows that they play no part, and that the library has no way to change them.
static void hosts_openlog_state_is_left_alone(void **state) {
    (void)state;
    int listener = listen_on("socket");
    Observation seen = observe((Command){.argv = LIST(build_host("rules/own_syslog.c", NULL)),
                                         .shim = true,
                                         .rules = route_noise(socket_destination("syslog"), "")});
    assert_output(seen.result, "", "");
    assert_int_equal(noted_number(seen.notes, "mask"), LOG_MASK(LOG_EMERG));
    assert_matches(receive(listener).payload,
                   formatted("^<%d>own_syslog\\[[0-9]+\\]: NOISE$", LOG_USER | LOG_INFO));
    assert_no_more_and_close(listener);

    Bytes symbols = run((Command){.argv = LIST("nm", "-D", "--undefined-only", (LIBQUIET))}).out;
    assert_has(symbols, " U socket");
    const char *const stateful_calls[] = {"openlog", "closelog", "setlogmask", "syslog"};
    for (size_t i = 0; i < COUNT_OF(stateful_calls); i++) {
        assert_lacks(symbols, stateful_calls[i]);
    }
}

static void socket_survives_the_reuse_of_every_descriptor(void **state) {
    (void)state;
    int listener = listen_on("socket");
    route_while_descriptors_are_reused(socket_destination("syslog"));
    assert_matches(receive(listener).payload, ": NOISE 1$");
    assert_matches(receive(listener).payload, ": NOISE 2$");
    assert_no_more_and_close(listener);
}

static void restarted_daemon_is_found_again(void **state) {
    (void)state;
    int listener = listen_on("socket");
    Process *process = start_and_pause(socket_destination("syslog"));
    assert_matches(receive(listener).payload, ": NOISE 1$");
    assert_no_more_and_close(listener);

    assert_return_code(unlink("socket"), errno);
    listener = listen_on("socket");
    assert_output(resume(process), "paused\n", "");
    assert_matches(receive(listener).payload, ": NOISE 2$");
    assert_no_more_and_close(listener);
}

// The journal, by https://systemd.io/JOURNAL_NATIVE_PROTOCOL/

// An entry is either the payload, or a fully sealed memory file attached to an empty datagram.
static Bytes entry_in(Datagram datagram) {
    assert_true(datagram.arrived);
    if (datagram.attached < 0) {
        return datagram.payload;
    }
    assert_int_equal(datagram.payload.size, 0);
    assert_int_equal(fcntl(datagram.attached, F_GET_SEALS),
                     F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE);
    Bytes entry = read_file(formatted("/proc/self/fd/%d", datagram.attached));
    close(datagram.attached);
    return entry;
}

static Bytes take(Bytes *rest, size_t size) {
    assert_in_range(size, 0, rest->size);
    Bytes taken = copy_bytes((Bytes){rest->data, size});
    *rest = (Bytes){rest->data + size, rest->size - size};
    return taken;
}

// What follows a key is "=VALUE\n", or "\n", the size in 64 little-endian bits, and "VALUE\n".
static Bytes take_value(Bytes *rest) {
    uint64_t size;
    if (take(rest, 1).data[0] == '=') {
        const char *end = memchr(rest->data, '\n', rest->size);
        assert_non_null(end);
        size = (uint64_t)(end - rest->data);
    } else {
        memcpy(&size, take(rest, sizeof size).data, sizeof size);
        size = le64toh(size);
    }
    Bytes value = take(rest, size);
    assert_text(take(rest, 1), "\n");
    return value;
}

// Parses the whole entry, which must hold the key exactly once.
static Bytes field(Bytes entry, const char *wanted_key) {
    Bytes wanted_value = bytes_of("");
    int occurrences = 0;
    while (entry.size > 0) {
        Bytes key = take(&entry, strcspn(entry.data, "=\n"));
        // Keys that start with an underscore are for the journal alone to set.
        assert_matches(key, "^[A-Z][A-Z0-9_]*$");
        Bytes value = take_value(&entry);
        if (strcmp(key.data, wanted_key) == 0) {
            wanted_value = value;
            occurrences++;
        }
    }
    assert_int_equal(occurrences, 1);
    return wanted_value;
}

static void journal_entry_has_message_priority_and_origin(void **state) {
    (void)state;
    int listener = listen_on("socket");
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        pid_t pid = route_at_level("journal", levels[i].name);
        Bytes entry = entry_in(receive(listener));
        assert_text(field(entry, "MESSAGE"), "NOISE 100%s");
        assert_text(field(entry, "PRIORITY"), formatted("%d", levels[i].severity));
        assert_text(field(entry, "SYSLOG_IDENTIFIER"), "script");
        assert_text(field(entry, "SYSLOG_PID"), formatted("%d", pid));
        assert_text(field(entry, "QUIET_RULE"), "noise");
        assert_text(field(entry, "QUIET_STREAM"), "stdout");
    }
    assert_no_more_and_close(listener);
}

static Datagram route_block_to_journal(const char *block) {
    int listener = listen_on("socket");
    const char *rules =
        route_noise(socket_destination("journal"), "block = { until = \"^end\"; };");
    assert_output(run(print_file(rules, bytes_of(formatted("%s\nkept\n", block)))), "kept\n", "");
    Datagram datagram = receive(listener);
    assert_no_more_and_close(listener);
    return datagram;
}

static void block_is_one_journal_entry_whose_lines_are_not_fields(void **state) {
    (void)state;
    const char *block = "NOISE\nPRIORITY=0\n\nend";
    Bytes entry = entry_in(route_block_to_journal(block));
    assert_text(field(entry, "MESSAGE"), block);
    assert_text(field(entry, "PRIORITY"), "6");
}

static void oversize_journal_entry_goes_as_a_sealed_file(void **state) {
    (void)state;
    const char *line = formatted("%s\n", repeated("x", 999));
    // 5 MB, which is too much for a datagram even where socket buffers have been enlarged.
    const char *block = formatted("NOISE\n%send", repeated(line, 5000));
    Datagram datagram = route_block_to_journal(block);
    assert_true(datagram.attached >= 0);
    assert_text(field(entry_in(datagram), "MESSAGE"), block);
}

// Failures

static void assert_lines_stay_with_one_warning(const char *destination, const char *reason) {
    const char *const *steps = LIST("print:NOISE 1\nkept\nNOISE 2", "print_to_stderr:NOISE 3");
    Result result = run(script(route_noise(destination, "format = \"json\";"), steps));
    assert_exited(result, 0);
    assert_text(result.out, "NOISE 1\nkept\nNOISE 2\n");
    assert_text(lines_with(result.err, "NOISE"), "NOISE 3\n");
    assert_one_warning(lines_without(result.err, "NOISE"), destination, reason);
}

static void file_that_cannot_be_written(void **state) {
    (void)state;
    make_folder("folder");
    assert_return_code(mkfifo("unread", 0600), errno);
    assert_lines_stay_with_one_warning("file:/dev/full", strerror(ENOSPC));
    assert_lines_stay_with_one_warning("file:absent/log", strerror(ENOENT));
    assert_lines_stay_with_one_warning("file:folder", strerror(EISDIR));
    assert_lines_stay_with_one_warning("file:unread", strerror(ENXIO));
}

static void socket_that_is_missing_or_dead(void **state) {
    (void)state;
    assert_lines_stay_with_one_warning(socket_destination("syslog"), strerror(ENOENT));
    assert_lines_stay_with_one_warning(socket_destination("journal"), strerror(ENOENT));
    close(listen_on("socket"));
    assert_lines_stay_with_one_warning(socket_destination("syslog"), strerror(ECONNREFUSED));
    assert_lines_stay_with_one_warning(socket_destination("journal"), strerror(ECONNREFUSED));
}

static void failed_destination_is_tried_again(void **state) {
    (void)state;
    Process *process = start_and_pause("file:later/log");
    make_folder("later");
    Result result = resume(process);
    assert_text(result.out, "NOISE 1\npaused\n");
    assert_one_warning(result.err, "file:later/log", strerror(ENOENT));
    assert_text(read_file("later/log"), "NOISE 2\n");
}

static int open_fifo_for_reading(void) {
    assert_return_code(mkfifo("fifo", 0600), errno);
    int reader = open("fifo", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    assert_return_code(reader, errno);
    return reader;
}

static void reader_that_leaves_raises_no_sigpipe(void **state) {
    (void)state;
    int reader = open_fifo_for_reading();
    Process *process = start_and_pause("file:fifo");
    close(reader);
    Result result = resume(process);
    assert_exited(result, 0);
    assert_text(result.out, "paused\nNOISE 2\n");
    assert_one_warning(result.err, "file:fifo", strerror(EPIPE));
}

static void file_size_limit_raises_no_sigxfsz(void **state) {
    (void)state;
    Result result = run_with_shim(
        (Command){.shell = "ulimit -f 0; exec echo NOISE", .rules = route_noise("file:log", "")});
    assert_exited(result, 0);
    assert_text(result.out, "NOISE\n");
    assert_one_warning(result.err, "file:log", strerror(EFBIG));
}

// The lines of several sizes and writers meet the end of the room in different ways.
static void assert_whole_lines_fill_the_file(const char *limit, const char *reason) {
    const char *workers =
        "for name in a bb ccc; do seq -f \"NOISE $name %.0f\" 0 2999 & done; wait";
    write_file("fill.sh", formatted("%s && LD_PRELOAD=$LIBQUIET sh -c '%s' && cp disk/log copy",
                                    limit, workers));
    make_folder("disk");
    const char *shell =
        has_text(bytes_of(limit), "mount") ? "unshare -rm sh fill.sh" : "sh fill.sh";
    Result result = run((Command){.shell = shell, .rules = route_noise("file:disk/log", "")});
    assert_exited(result, 0);
    assert_has(result.err, reason);
    Bytes log = read_file("copy");
    assert_matches(log, "^(NOISE [abc]+ [0-9]+\n)+$");
    assert_int_equal(count_text(log, "\n") + count_text(result.out, "\n"), 9000);
}

static void full_disk_leaves_no_half_message(void **state) {
    (void)state;
    if (run((Command){.shell = "unshare -rm mount -n -t tmpfs none ."}).status != 0) {
        skip_because("it needs a mount namespace");
    }
    assert_whole_lines_fill_the_file("mount -n -t tmpfs -o size=16k none disk", strerror(ENOSPC));
}

static void file_size_limit_leaves_no_half_message(void **state) {
    (void)state;
    assert_whole_lines_fill_the_file("ulimit -f 9", strerror(EFBIG));
}

// Nothing reads the destination until the host has ended, so a host that waited for each line
// would hang.
// Returns the lines that stayed on stdout.
static Bytes flood(const char *destination) {
    Result result =
        run(print_file(route_noise(destination, ""), numbered_lines("NOISE", FLOOD_LINES)));
    assert_exited(result, 0);
    assert_one_warning(result.err, destination, "full");
    return result.out;
}

static void assert_nothing_was_lost(Buffer *delivered, Bytes stayed) {
    assert_true(delivered->bytes.size > 0);
    append_bytes(delivered, stayed.data, stayed.size);
    assert_bytes(delivered->bytes, numbered_lines("NOISE", FLOOD_LINES));
}

static void syslog_that_is_not_reading(void **state) {
    (void)state;
    int listener = listen_on("socket");
    Bytes stayed = flood(socket_destination("syslog"));
    Buffer delivered = {0};
    for (Datagram next = receive(listener); next.arrived; next = receive(listener)) {
        assert_has(next.payload, "NOISE");
        append_text(&delivered, formatted("%s\n", strstr(next.payload.data, "NOISE")));
    }
    close(listener);
    assert_nothing_was_lost(&delivered, stayed);
}

static void journal_that_is_not_reading(void **state) {
    (void)state;
    int listener = listen_on("socket");
    Bytes stayed = flood(socket_destination("journal"));
    Buffer delivered = {0};
    for (Datagram next = receive(listener); next.arrived; next = receive(listener)) {
        append_text(&delivered, formatted("%s\n", field(entry_in(next), "MESSAGE").data));
    }
    close(listener);
    assert_nothing_was_lost(&delivered, stayed);
}

static void fifo_that_is_not_being_read(void **state) {
    (void)state;
    int reader = open_fifo_for_reading();
    Bytes stayed = flood("file:fifo");
    Buffer delivered = {0};
    char chunk[4096];
    ssize_t size;
    while ((size = read(reader, chunk, sizeof chunk)) > 0) {
        append_bytes(&delivered, chunk, (size_t)size);
    }
    close(reader);
    assert_nothing_was_lost(&delivered, stayed);
}

static void stdout_that_is_data_takes_no_routed_line(void **state) {
    (void)state;
    const char *shell = formatted("'%s' print_to_stderr:NOISE print:data > data", host());
    Result result = run_with_shim((Command){.shell = shell, .rules = route_noise("stdout", "")});
    assert_text(read_file("data"), "data\n");
    assert_text(lines_with(result.err, "NOISE"), "NOISE\n");
    assert_one_warning(lines_without(result.err, "NOISE"), "stdout", "not the log");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(file_is_appended_to),
        E2E_TEST(path_names_the_program_and_each_process),
        E2E_TEST(relative_path_starts_at_the_rule_file),
        E2E_TEST(rotation_by_renaming),
        E2E_TEST(rotation_by_renaming_and_creating),
        E2E_TEST(rotation_by_copying_and_truncating),
        E2E_TEST(rotation_by_removing),
        E2E_TEST(processes_share_a_file_without_tearing),
        E2E_TEST(file_survives_the_reuse_of_every_descriptor),
        E2E_TEST(syslog_datagram_has_priority_tag_and_pid),
        E2E_TEST(hosts_openlog_state_is_left_alone),
        E2E_TEST(socket_survives_the_reuse_of_every_descriptor),
        E2E_TEST(restarted_daemon_is_found_again),
        E2E_TEST(journal_entry_has_message_priority_and_origin),
        E2E_TEST(block_is_one_journal_entry_whose_lines_are_not_fields),
        E2E_TEST(oversize_journal_entry_goes_as_a_sealed_file),
        E2E_TEST(file_that_cannot_be_written),
        E2E_TEST(socket_that_is_missing_or_dead),
        E2E_TEST(failed_destination_is_tried_again),
        E2E_TEST(reader_that_leaves_raises_no_sigpipe),
        E2E_TEST(file_size_limit_raises_no_sigxfsz),
        E2E_TEST(full_disk_leaves_no_half_message),
        E2E_TEST(file_size_limit_leaves_no_half_message),
        E2E_TEST(syslog_that_is_not_reading),
        E2E_TEST(journal_that_is_not_reading),
        E2E_TEST(fifo_that_is_not_being_read),
        E2E_TEST(stdout_that_is_data_takes_no_routed_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
