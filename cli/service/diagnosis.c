#include "cli/service/diagnosis.h"

#include "base/environment.h"
#include "base/program.h"
#include "cli/report.h"
#include "cli/service/remote.h"
#include "cli/service/strings.h"
#include "service/configs.h"
#include "service/inputs.h"
#include "service/packing.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

static void find_library(const char *maps, struct diagnosis *diagnosis) {
    for (struct mapping mapping; proc_next_mapping(&maps, &mapping);) {
        if (is_library_path(mapping.path)) {
            memcpy(diagnosis->library, mapping.path, sizeof mapping.path);
            diagnosis->is_library_replaced = mapping.is_deleted;
            return;
        }
    }
}

static bool runs_setuid(pid_t pid) {
    struct buffer file = {0};
    proc_read(pid, "auxv", &file);
    const Elf64_auxv_t *entries = (const Elf64_auxv_t *)file.bytes;
    bool is_secure = false;
    for (size_t i = 0; i < file.length / sizeof *entries; i++) {
        is_secure |= entries[i].a_type == AT_SECURE && entries[i].a_un.a_val != 0;
    }
    buffer_free(&file);
    return is_secure;
}

// Why a preload cannot see the program's output, or NULL.
static const char *find_obstacle(pid_t pid, bool has_library) {
    const struct proc_path executable = proc_path(pid, "exe");
    struct program program;
    program_identify(AT_FDCWD, executable.text, &program);
    if (program.kind == PROGRAM_STATIC && !has_library) {
        return "it is statically linked; use `quiet run`, which relays its output";
    }
    if (program_has_section(executable.text, &program, ".go.buildinfo")) {
        return "it is a Go program, whose own writes bypass libc; use `quiet run`";
    }
    if (has_library) {
        return NULL;
    }
    if (runs_setuid(pid)) {
        return "it is setuid, setgid or has capabilities, so LD_PRELOAD is ignored; use `quiet "
               "run`";
    }
    if (program.kind == PROGRAM_OTHER_ARCHITECTURE) {
        return "it is built for another architecture; use `quiet run`";
    }
    return program.kind == PROGRAM_MUSL ? "it is linked with musl; use `quiet run`" : NULL;
}

// A process takes a reload's files only when it next prints, so its own memory may lag behind.
static void apply_reload(const struct control *control, uint32_t reloads, struct remote *remote) {
    struct buffer files = {0};
    struct buffer array = {0};
    if (reloads > 0 && control_published_ms(control, reloads) >= remote->read_ms &&
        control_copy_files(control, reloads, UINT64_MAX, &files)) {
        require_memory(unpack_files(buffer_text(&files), &array, &remote->request));
        remote->has_error = false;
    }
}

static void find_service(pid_t pid, struct remote *remote, struct diagnosis *diagnosis) {
    if (proc_in_other_namespace(pid, "ns/ipc") &&
        setns(open(proc_path(pid, "ns/ipc").text, O_RDONLY | O_CLOEXEC), CLONE_NEWIPC) != 0) {
        return;
    }
    const char *maps = remote->maps.bytes;
    for (struct mapping mapping; proc_next_mapping(&maps, &mapping);) {
        struct segment segment = {.id = mapping.segment_id};
        struct shard shard;
        if (segment.id < 0 || shmctl(segment.id, IPC_STAT, &segment.status) != 0 ||
            !shard_open(NULL, &segment, false, &shard)) {
            continue;
        }
        memcpy(diagnosis->service, shard.name, sizeof shard.name);
        struct control_command command;
        if (shard.control != NULL && command_decode(shard.control->command, &command)) {
            diagnosis->is_paused = command.paused;
            apply_reload(shard.control, command.reloads, remote);
        }
        shard_close(&shard);
    }
}

// A process that changed its root after it had read its files is not followed there. Only root may
// follow at all, but another user mostly sees the same files as its processes do.
static bool enter_root(pid_t pid, const struct load_request *request) {
    struct stat there;
    const bool has_file = request->file_count > 0 &&
                          stat(proc_root_path(pid, request->files->path).text, &there) == 0;
    if ((has_file || proc_in_other_namespace(pid, "ns/mnt")) && chdir("/") == 0 &&
        chroot(proc_path(pid, "root").text) == 0) {
        return true;
    }
    if (has_file && !file_id_equals(file_id_of(&there), location_of(request->files->path).file)) {
        report_warning("the process has other rule files than this command sees; run it as root");
    }
    return false;
}

struct file_check {
    const struct remote *remote;
    struct diagnosis *diagnosis;
};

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
    const struct file_check *check = context;
    strings_add(&check->diagnosis->rule_files, file->path);
    if (has_changed(check->remote, file)) {
        strings_add(&check->diagnosis->changed_files, file->path);
    }
}

static void note_error(void *context, const struct load_error *error) {
    const struct file_check *check = context;
    struct buffer line = {0};
    load_error_describe(error, &line);
    require_memory(!line.failed);
    line.bytes[line.length - 1] = '\0';
    strings_add(&check->diagnosis->errors, line.bytes + strlen("quiet: "));
    buffer_free(&line);
}

// Loads the process's rules from the files as they are now.
static void check_files(const struct remote *remote, struct diagnosis *diagnosis) {
    struct load_request request = remote->request;
    request.file_count = 0;
    request.note_file = note_file;
    request.report = note_error;
    request.context = &(struct file_check){remote, diagnosis};
    ruleset_free(load_rules(&request));
    for (size_t i = 0; i < remote->request.file_count; i++) {
        const char *path = remote->request.files[i].path;
        if (access(path, F_OK) != 0) {
            strings_add(&diagnosis->rule_files, path);
            strings_add(&diagnosis->changed_files, path);
        }
    }
}

static const char *find_reason(const struct remote *remote, const struct diagnosis *diagnosis) {
    if (environment_switches_off()) {
        return "QUIET_OFF is set";
    }
    if (*diagnosis->library == '\0' && diagnosis->relay == 0) {
        return diagnosis->is_preloaded ? "LD_PRELOAD names the library, but it could not be loaded"
                                       : "the library is not loaded: no LD_PRELOAD names it";
    }
    if (remote->is_exact && !remote->is_active) {
        return "the library is loaded, but was never started, or has switched itself off";
    }
    const bool has_error =
        remote->is_exact ? remote->has_error
                         : diagnosis->errors.length > 0 && diagnosis->changed_files.length == 0;
    return has_error ? "it has no rules, because of an error in them when it started" : NULL;
}

// `pid` is the process that holds the rules: the one that was asked about, or its relay.
static void examine_rules(pid_t pid, struct diagnosis *diagnosis) {
    static struct remote remote; // the environment points into it
    remote_read(pid, diagnosis->relay != 0, &remote);
    for (char **entry = environ; *entry != NULL; entry++) {
        // QUIET_MEMBER holds the service's secret.
        if (is_input_variable(*entry) && !text_starts_with(text_of(*entry), "QUIET_MEMBER=")) {
            strings_add(&diagnosis->variables, *entry);
        }
    }
    diagnosis->is_preloaded = remote.is_preloaded;
    if ((*diagnosis->library != '\0' || diagnosis->relay != 0) && !environment_switches_off()) {
        diagnosis->is_inferred = !remote.is_exact;
        find_service(pid, &remote, diagnosis);
        const bool has_entered = enter_root(pid, &remote.request);
        check_files(&remote, diagnosis);
        // Back to the old root, still the working folder, before libc can load a container's code.
        if (has_entered && chroot(".") != 0) {
            _exit(EXIT_FAILURE);
        }
    }
    diagnosis->reason = find_reason(&remote, diagnosis);
}

bool diagnose(pid_t pid, struct diagnosis *diagnosis) {
    struct buffer maps = {0};
    if (!proc_read(pid, "maps", &maps)) {
        if (errno == ENOENT) {
            report_error("there is no process %d", pid);
        } else {
            report_error("cannot inspect process %d: %s; run this command as root, with "
                         "CAP_SYS_PTRACE",
                         pid, strerror(errno));
        }
        return false;
    }
    *diagnosis = (struct diagnosis){.process = member_of(pid)};
    if (maps.length == 0) {
        diagnosis->reason = "it has ended, or is a kernel thread";
        return true;
    }
    find_library(maps.bytes, diagnosis);
    buffer_free(&maps);
    const bool has_library = *diagnosis->library != '\0';
    const char *obstacle = find_obstacle(pid, has_library);
    if (!has_library || obstacle != NULL || remote_is_relay(pid)) {
        diagnosis->relay = remote_find_relay(pid);
    }
    examine_rules(diagnosis->relay != 0 ? diagnosis->relay : pid, diagnosis);
    if (obstacle != NULL && diagnosis->relay == 0 && !environment_switches_off()) {
        diagnosis->reason = obstacle;
    }
    return true;
}
