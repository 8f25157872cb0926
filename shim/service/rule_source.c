#include "service/rule_source.h"

#include "base/clock.h"
#include "base/environment.h"
#include "engine/remember.h"
#include "service/inputs.h"
#include "service/join.h"
#include "service/packing.h"

#include <unistd.h>

enum {
    READ_ATTEMPTS = 3 // while further reloads overwrite the files
};

static const _Atomic uint64_t NO_COMMAND;
const _Atomic uint64_t *_Atomic rule_source_control_word = &NO_COMMAND;
_Atomic uint64_t rule_source_control_applied;

// The rules that the application gave to quiet_start, with the folder and files of that moment.
struct given_text {
    struct buffer text;
    struct buffer folder;
    struct buffer files; // those that only it includes
};

// Some fields are read only from outside the process, so the compiler must not remove them.
__attribute__((used)) struct rule_inputs rule_inputs = {.marker = INPUTS_MARKER};

static struct given_text own_text;
static struct buffer program_name;

static struct {
    struct membership membership;
    bool has_tried;
    bool has_warned;
    char name[MAX_SERVICE_NAME_LENGTH + 1];
    uint32_t reloads; // the number of the last reload that this process has acted on
    _Atomic uint32_t paused;
} service;

static void warn(struct buffer *warning, const char *what, const char *consequence) {
    if (!service.has_warned) {
        const char *parts[] = {"quiet: service ", service.name, ": ", what, "; ",
                               consequence,       "\n"};
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
            buffer_append_string(warning, parts[i]);
        }
    }
    service.has_warned = true;
}

static const char *program(void) {
    return program_name.length > 0 ? program_name.bytes : NULL;
}

static void keep_file(void *context, const struct rule_file *file) {
    (void)context;
    pack_file(file, &rule_inputs.files);
}

static bool names_a_relative_file(const char *list) {
    for (const char *entry = list; entry != NULL; entry = strchr(entry, ':')) {
        entry += strspn(entry, ":");
        if (*entry != '/' && *entry != PRESET_MARK && *entry != '\0') {
            return true;
        }
    }
    return false;
}

static void find_working_folder(struct buffer *folder) {
    if (buffer_append_working_folder(folder) && !buffer_append_byte(folder, '\0')) {
        buffer_free(folder);
    }
}

static void keep_variables(void) {
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        if (is_input_variable(*entry)) {
            buffer_append(&rule_inputs.variables, (struct text){*entry, strlen(*entry) + 1});
        }
    }
}

// A default rule file is recorded as if QUIET_CONFIG had named it. A later load that cannot find it
// then fails, instead of falling back on the next default.
static void keep_request(struct load_request request) {
    struct text files = buffer_text(&rule_inputs.files);
    struct text first;
    if (request.config == NULL && unpack_item(&files, &first) && strchr(first.bytes, ':') == NULL) {
        request.config = first.bytes;
    }
    pack_request(&request, &rule_inputs.request);
}

struct ruleset *rule_source_load(const struct load_request *request) {
    struct buffer folder = {0};
    // The folder is kept only where it matters, so that processes in different folders can have one
    // config.
    if (names_a_relative_file(request->config)) {
        find_working_folder(&folder);
    }
    struct load_request own = *request;
    own.folder = folder.length > 0 ? folder.bytes : NULL;
    own.note_file = keep_file;
    if (request->program != NULL) {
        buffer_append(&program_name, (struct text){own.program, strlen(own.program) + 1});
        own.program = program();
    }
    if (request->text.bytes != NULL) {
        buffer_append(&own_text.text, request->text);
    }
    keep_variables();
    rule_inputs.read_ms = clock_wall_ms();
    struct ruleset *rules = load_rules(&own);
    keep_request(own);
    rule_inputs.has_error = rules == NULL || rule_inputs.files.failed || rule_inputs.request.failed;
    buffer_free(&folder);
    return rules;
}

struct ruleset *rule_source_load_nothing(void) {
    char inherited[MAX_SERVICE_NAME_LENGTH + 1];
    struct load_request request = {.text = text_of(""), .program = program()};
    request.service = environment_get("QUIET_SERVICE");
    if (request.service == NULL && join_inherited_name(inherited)) {
        request.service = inherited;
    }
    struct ruleset *rules = load_rules(&request);
    request.service = NULL;
    return rules != NULL ? rules : load_rules(&request);
}

// A load after the first.
struct later_load {
    const struct buffer *files; // the environment's; with NULL, the text is loaded alone
    struct given_text *given;
    bool is_new_text;   // whose files must be read from the disk
    struct buffer *why; // gets the first error, unless it is NULL
};

static void describe_first_error(void *context, const struct load_error *load_error) {
    const struct later_load *load = context;
    if (load->why != NULL && load->why->length == 0) {
        load_error_describe(load_error, load->why);
    }
}

static void keep_included_file(void *context, const struct rule_file *file) {
    const struct later_load *load = context;
    if (load->files == NULL ||
        find_packed_file(buffer_text(load->files), file->path).bytes == NULL) {
        pack_file(file, &load->given->files);
    }
}

static struct ruleset *load_again(struct later_load *load) {
    const struct given_text *given = load->given;
    struct load_request request = {0};
    struct buffer array = {0};
    bool is_ready =
        load->files == NULL || (unpack_request(buffer_text(&rule_inputs.request), &request) &&
                                unpack_files(buffer_text(load->files), &array, &request));
    is_ready = is_ready && unpack_files(buffer_text(&given->files), &array, &request);
    if (request.folder == NULL && given->folder.length > 0) {
        request.folder = given->folder.bytes;
    }
    request.text = buffer_text(&given->text);
    request.only_supplied_files = !load->is_new_text;
    request.note_file = load->is_new_text ? keep_included_file : NULL;
    request.program = program();
    request.report = describe_first_error;
    request.context = load;
    struct ruleset *rules = is_ready ? load_rules(&request) : NULL;
    buffer_free(&array);
    return rules;
}

static void carry_over_values(struct ruleset *rules, struct ruleset *old) {
    if (rules->remembered_count == 0 || !lock_acquire(&old->lock, LOCK_TIMEOUT_MS)) {
        return;
    }
    for (size_t i = 0; i < rules->remembered_count; i++) {
        struct remembered *next = &rules->remembered[i];
        const size_t index = remember_index_of(old, next->name);
        if (index < old->remembered_count && old->remembered[index].is_set) {
            next->is_set = buffer_append(&next->value, buffer_text(&old->remembered[index].value));
        }
    }
    lock_release(&old->lock);
}

static bool register_rules(struct ruleset *rules) {
    rules->paused = &service.paused;
    return counts_register(service.membership.counts, rules, service.reloads);
}

static void carry_over(struct ruleset *rules, struct ruleset *old) {
    if (old != NULL) {
        tally_carry_over(rules->tallies, old->tallies);
        carry_over_values(rules, old);
    }
    if (service.membership.control != NULL) {
        register_rules(rules);
    }
}

static void free_given_text(struct given_text *given) {
    buffer_free(&given->text);
    buffer_free(&given->folder);
    buffer_free(&given->files);
}

struct ruleset *rule_source_load_with_text(struct text text, struct ruleset *old,
                                           struct buffer *why) {
    struct given_text given = {0};
    find_working_folder(&given.folder);
    struct later_load load = {rule_inputs.has_error ? NULL : &rule_inputs.files, &given, true, why};
    struct ruleset *rules = buffer_append(&given.text, text) ? load_again(&load) : NULL;
    if (rules == NULL || given.files.failed) {
        ruleset_free(rules);
        free_given_text(&given);
        return NULL;
    }
    struct given_text previous = own_text;
    own_text = given;
    free_given_text(&previous);
    carry_over(rules, old);
    return rules;
}

struct ruleset *rule_source_load_layer(struct text text, struct buffer *why) {
    struct load_request first = {0};
    unpack_request(buffer_text(&rule_inputs.request), &first);
    struct ruleset *rules = load_rules(&(struct load_request){
        .text = text,
        .level = rule_inputs.has_error ? NULL : first.level,
        .replay = rule_inputs.has_error ? NULL : first.replay,
        .show = first.show,
        .program = program(),
        .report = describe_first_error,
        .context = &(struct later_load){.why = why},
    });
    if (rules != NULL) {
        carry_over(rules, NULL);
    }
    return rules;
}

void rule_source_join(struct ruleset *rules, struct buffer *warning) {
    if (rules->service == NULL || service.has_tried) {
        return;
    }
    service.has_tried = true;
    memcpy(service.name, rules->service, strlen(rules->service) + 1);
    const char *why = join_service(service.name, &service.membership);
    if (why != NULL) {
        warn(warning, why, "this process filters and counts on its own");
        return;
    }
    const struct control *control = service.membership.control;
    const uint64_t word = control->command;
    struct control_command command;
    if (command_decode(word, &command)) {
        service.paused = command.paused;
        service.reloads = command.reloads;
    }
    rule_source_set_pid(getpid());
    if (!register_rules(rules)) {
        warn(warning, "it has no room for more rule names", "their counts are missing");
    }
    // A reload that came while the files were being read has still to be applied.
    if (control_reloaded_since(control, service.reloads, rule_inputs.read_ms)) {
        service.reloads--;
    } else {
        rule_source_control_applied = word;
    }
    rule_source_control_word = &control->command;
}

void rule_source_set_pid(pid_t pid) {
    counts_set_process(service.membership.counts, pid);
}

// Takes on the latest command. True if it brings new rule files for this process. A damaged command
// changes nothing: `quiet status` reports it.
static bool follow_control(struct buffer *files) {
    const struct membership *own = &service.membership;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        struct control_command command;
        rule_source_control_applied = rule_source_control();
        if (!command_decode(rule_source_control_applied, &command)) {
            return false;
        }
        service.paused = command.paused;
        if (command.reloads == service.reloads) {
            return false;
        }
        service.reloads = command.reloads;
        buffer_clear(files);
        if (control_copy_files(own->control, command.reloads, own->config, files)) {
            return true;
        }
    }
    return false;
}

struct ruleset *rule_source_apply_pending_reload(struct ruleset *old, struct buffer *warning) {
    struct buffer files = {0};
    const bool has_files = follow_control(&files);
    struct later_load load = {.files = &files, .given = &own_text};
    struct ruleset *rules = has_files ? load_again(&load) : NULL;
    if (rules == NULL) {
        if (has_files || files.failed) {
            warn(warning, "this process cannot load the new rules", "it keeps those that it has");
        }
        buffer_free(&files);
        return NULL;
    }
    // The old list is freed last, so that a child that is forked meanwhile never has a freed one.
    struct buffer previous = rule_inputs.files;
    rule_inputs.files = files;
    buffer_free(&previous);
    rule_inputs.has_error = false;
    carry_over(rules, old);
    return rules;
}

void rule_source_repeat_reload(void) {
    rule_source_control_applied = 0;
    service.reloads = 0;
}
