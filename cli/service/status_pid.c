// quiet status --pid: whether a running process is filtered, and with what, as seen from outside.
// The command takes on the process's environment, and if it may, its IPC namespace and its root.
#include "base/environment.h"
#include "base/program.h"
#include "cli/printable.h"
#include "cli/service/commands.h"
#include "cli/service/output.h"
#include "cli/service/remote.h"
#include "cli/service/stats.h"
#include "cli/service/strings.h"
#include "service/configs.h"
#include "service/packing.h"
#include "service/shard.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

struct diagnosis {
    pid_t pid;
    const char *program;
    const char *reason;   // why it is not filtered, or NULL
    pid_t relay;          // 0 for none
    struct remote remote; // of the process, or of its relay if only that filters
    bool is_relays_remote;
    char service[MAX_SERVICE_NAME_LENGTH + 1]; // empty for none
    bool is_paused;
    struct string_list variables;
    struct string_list rule_files;
    struct string_list changed_files; // those that differ from what the process has loaded
    struct string_list errors;        // in the rules as they are now
    struct string_list notes;
};

static bool runs_setuid(pid_t pid) {
    bool is_secure = false;
    const int file = open(proc_path(pid, "auxv").text, O_RDONLY | O_CLOEXEC);
    for (Elf64_auxv_t entry; read(file, &entry, sizeof entry) == sizeof entry;) {
        is_secure |= entry.a_type == AT_SECURE && entry.a_un.a_val != 0;
    }
    close(file);
    return is_secure;
}

static const char *why_not_loaded(pid_t pid, bool is_preloaded) {
    struct program program;
    program_identify(AT_FDCWD, proc_path(pid, "exe").text, &program);
    switch (program.kind) {
    case PROGRAM_STATIC:
        return "it is statically linked; use `quiet run`, which relays its output";
    case PROGRAM_MUSL:
        return "it is linked with musl; use `quiet run`";
    case PROGRAM_OTHER_ARCHITECTURE:
        return "it is built for another architecture; use `quiet run`";
    default:
        break;
    }
    if (runs_setuid(pid)) {
        return "it is setuid, setgid or has capabilities, so LD_PRELOAD is ignored; "
               "use `quiet run`";
    }
    return is_preloaded ? "LD_PRELOAD names the library, but it could not be loaded"
                        : "the library is not loaded: no LD_PRELOAD names it";
}

static const char *why_inactive(pid_t pid, const struct remote *remote) {
    if (*proc_link(pid, "exe").text == '\0') {
        return "it has ended, or is a kernel thread";
    }
    if (environment_switches_off()) {
        return "QUIET_OFF is set";
    }
    if (*remote->library == '\0') {
        return why_not_loaded(pid, remote->is_preloaded);
    }
    return remote->read_ms == 0
               ? "the library is loaded, but was never started"
               : "the library has switched itself off, as it does for a strict seccomp filter";
}

// A process takes a reload's files only when it next prints, so its own memory may lag behind.
static void apply_reload(const struct control *control, uint32_t reloads, struct remote *remote) {
    struct buffer files = {0};
    struct buffer array = {0};
    if (control_reloaded_since(control, reloads, remote->read_ms) &&
        control_copy_files(control, reloads, UINT64_MAX, &files)) {
        require_memory(unpack_files(buffer_text(&files), &array, &remote->request));
        remote->has_error = false;
    }
}

static void find_service(pid_t pid, struct diagnosis *found) {
    if (!proc_shares_namespace(pid, "ipc") &&
        setns(open(proc_path(pid, "ns/ipc").text, O_RDONLY | O_CLOEXEC), CLONE_NEWIPC) != 0) {
        return;
    }
    FILE *maps = fopen(proc_path(pid, "maps").text, "re");
    for (struct mapping mapping; proc_next_mapping(maps, &mapping);) {
        struct segment segment = {.id = mapping.segment_id};
        struct shard shard;
        if (segment.id < 0 || shmctl(segment.id, IPC_STAT, &segment.status) != 0 ||
            !shard_open(NULL, &segment, false, &shard)) {
            continue;
        }
        memcpy(found->service, shard.name, sizeof shard.name);
        struct control_command command;
        if (shard.control != NULL && command_decode(shard.control->command, &command)) {
            found->is_paused = command.paused;
            apply_reload(shard.control, command.reloads, &found->remote);
        }
    }
}

// A process that changed its root after it had read its files is not followed there. Only root may
// follow at all, but another user mostly sees the same files as its processes do.
static bool enter_root(pid_t pid, const struct load_request *request) {
    const char *path = request->file_count > 0 ? request->files->path : NULL;
    struct stat there;
    const bool has_file = path != NULL && stat(proc_path(pid, "root%s", path).text, &there) == 0;
    if ((has_file || !proc_shares_namespace(pid, "mnt")) && chdir("/") == 0 &&
        chroot(proc_path(pid, "root").text) == 0) {
        return true;
    }
    if (has_file && !file_id_equals(file_id_of(&there), file_id_at(path))) {
        report_warning("the process sees different rule files; run this command as root");
    }
    return false;
}

static bool has_changed(const struct remote *remote, const struct rule_file *file) {
    const struct load_request *loaded = &remote->request;
    for (size_t i = 0; i < loaded->file_count; i++) {
        if (strcmp(loaded->files[i].path, file->path) == 0) {
            return !text_same(loaded->files[i].text, file->text);
        }
    }
    struct stat status;
    return stat(file->path, &status) == 0 &&
           status.st_ctim.tv_sec * 1000 + status.st_ctim.tv_nsec / 1000000 > remote->read_ms;
}

static void note_file(void *context, const struct rule_file *file) {
    struct diagnosis *found = context;
    strings_append_once(&found->rule_files, file->path);
    if (has_changed(&found->remote, file)) {
        strings_append_once(&found->changed_files, file->path);
    }
}

static void note_error(void *context, const struct load_error *error) {
    struct diagnosis *found = context;
    struct buffer line = {0};
    load_error_describe(error, &line);
    require_memory(!line.failed);
    line.bytes[line.length - 1] = '\0';
    strings_append(&found->errors, line.bytes + strlen("quiet: "));
    buffer_free(&line);
}

// Loads the process's rules from the files as they are now.
static void check_files(struct diagnosis *found) {
    const struct load_request *loaded = &found->remote.request;
    struct load_request request = *loaded;
    request.file_count = 0;
    request.note_file = note_file;
    request.report = note_error;
    request.context = found;
    add_rule_files(&found->rule_files, &request);
    ruleset_free(load_rules(&request));
    for (size_t i = 0; i < loaded->file_count; i++) {
        if (access(loaded->files[i].path, F_OK) != 0) {
            strings_append_once(&found->rule_files, loaded->files[i].path);
            strings_append_once(&found->changed_files, loaded->files[i].path);
        }
    }
}

static void add_notes(struct diagnosis *found) {
    const struct proc_path executable = proc_path(found->pid, "exe");
    struct program program;
    program_identify(AT_FDCWD, executable.text, &program);
    if (found->relay == 0 && program_has_section(executable.text, &program, ".go.buildinfo")) {
        strings_append(&found->notes, "only its C libraries are filtered, as Go's own writes "
                                      "bypass libc; `quiet run` filters both");
    }
    if (load_request_wants_default(&found->remote.request) && found->rule_files.count == 0) {
        strings_append(&found->notes, "it has the built-in default rules");
    }
    if (!found->remote.is_exact) {
        strings_append(&found->notes,
                       "inferred from its environment, which a server may overwrite");
    }
}

static void diagnose(pid_t pid, struct diagnosis *found) {
    *found = (struct diagnosis){pid, proc_program(pid), .relay = remote_find_relay(pid)};
    struct remote *remote = &found->remote;
    remote_read(pid, false, remote);
    found->is_relays_remote = found->relay == pid || (found->relay != 0 && !remote->is_active);
    if (found->is_relays_remote) {
        pid = found->relay;
        remote_read(pid, true, remote);
        // A relay has the option --drop only in its arguments.
        if (remote->request.drop != NULL) {
            setenv("QUIET_DROP", remote->request.drop, true);
        }
    }
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        // QUIET_MEMBER holds the service's secret.
        if (is_input_variable(*entry) && !text_starts_with(text_of(*entry), "QUIET_MEMBER=")) {
            strings_append(&found->variables, *entry);
        }
    }
    if (!remote->is_active) {
        found->reason = why_inactive(pid, remote);
        return;
    }
    find_service(pid, found);
    const bool has_entered = enter_root(pid, &remote->request);
    check_files(found);
    // Back to the old root, still the working folder, before libc can load a container's code.
    if (has_entered && chroot(".") != 0) {
        _exit(EXIT_FAILURE);
    }
    const bool has_old_error = found->errors.count > 0 && found->changed_files.count == 0;
    if (remote->is_exact ? remote->has_error : has_old_error) {
        found->reason = "its rules had an error when it started";
    }
    add_notes(found);
}

static void print_fact(const char *heading, const char *value, const char *remark) {
    printf("  %-9s  ", heading);
    printable_write(stdout, text_of(value));
    puts(remark);
}

static void print_facts(const char *heading, struct string_list values) {
    for (size_t i = 0; i < values.count; i++) {
        print_fact(heading, values.items[i], "");
    }
}

static void print_as_text(const struct diagnosis *found) {
    const struct remote *remote = &found->remote;
    printf("%d (", found->pid);
    printable_write(stdout, text_of(found->program));
    if (found->reason != NULL) {
        printf("): not filtered: %s\n", found->reason);
    } else if (found->relay != 0) {
        printf("): filtered by the %srelay, process %d\n",
               found->is_relays_remote ? "" : "library, and by the ", found->relay);
    } else {
        printf("): filtered by the library, which %s\n",
               remote->is_preloaded ? "is preloaded" : "the application has attached or linked");
    }
    if (*remote->library != '\0') {
        print_fact("library", remote->library,
                   remote->is_library_replaced ? " (replaced or deleted since the start)" : "");
    }
    if (*found->service != '\0') {
        print_fact("service", found->service,
                   found->is_paused ? " (paused: every line passes)" : "");
    }
    for (size_t i = 0; i < found->rule_files.count; i++) {
        const char *path = found->rule_files.items[i];
        const bool is_changed = strings_have(found->changed_files, path);
        print_fact(*path == PRESET_MARK ? "preset" : "rule file", path,
                   is_changed ? " (changed since it was loaded)" : "");
    }
    print_facts("error", found->errors);
    print_facts("variable", found->variables);
    print_facts("note", found->notes);
}

static void print_as_json(const struct diagnosis *found) {
    const struct remote *remote = &found->remote;
    json_begin();
    json_number("pid", (uint64_t)found->pid);
    json_string("program", found->program);
    json_bool("filtered", found->reason == NULL);
    json_string("reason", found->reason);
    json_string("library", remote->library);
    json_bool("library_replaced", remote->is_library_replaced);
    json_bool("preloaded", remote->is_preloaded && *remote->library != '\0');
    json_key("relay");
    printf(found->relay != 0 ? "%d" : "null", found->relay);
    json_string("service", found->service);
    json_bool("paused", found->is_paused);
    json_strings("rule_files", found->rule_files);
    json_strings("changed_files", found->changed_files);
    json_strings("errors", found->errors);
    json_strings("variables", found->variables);
    json_strings("notes", found->notes);
    json_bool("inferred", remote->is_active && !remote->is_exact);
    json_end();
    putchar('\n');
}

int command_status_of_process(const struct options *options) {
    char *end = NULL;
    const long pid = strtol(options->pid, &end, 10);
    if (*end != '\0' || pid <= 0 || pid > INT_MAX) {
        report_error("--pid needs the number of one process, not \"%s\"", options->pid);
        return EXIT_USAGE;
    }
    if (options->operands[0] != NULL || options->prometheus) {
        report_error("--pid cannot be combined with a service name or --prometheus");
        return EXIT_USAGE;
    }
    if (open(proc_path((pid_t)pid, "maps").text, O_RDONLY | O_CLOEXEC) < 0) {
        if (errno == ENOENT) {
            report_error("there is no process %ld", pid);
        } else {
            report_error("cannot inspect process %ld: %s; run this command as root, with "
                         "CAP_SYS_PTRACE",
                         pid, strerror(errno));
        }
        return EXIT_FAILURE;
    }
    use_unfiltered_stdout();
    static struct diagnosis found;
    diagnose((pid_t)pid, &found);
    if (options->json) {
        print_as_json(&found);
    } else {
        print_as_text(&found);
    }
    return found.reason == NULL ? EXIT_SUCCESS : EXIT_FAILURE;
}
