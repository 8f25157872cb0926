// quiet: picks the command, and gives help.
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/service/commands.h"

#include <errno.h>
#include <stdlib.h>

static const char OVERVIEW[] =
    "Usage: quiet COMMAND [OPTIONS]\n"
    "Hides the noise that libraries print, and keeps the application's own output.\n"
    "\n"
    "  quiet audit -- app                  find out which library prints what\n"
    "  quiet run --mute 'libfoo*' -- app   hide one library's output, except errors\n"
    "  quiet run --mute '*' -- app         the same for every library\n"
    "  quiet run -p json-wrap -- app       turn every stray line into a JSON record\n"
    "\n"
    "Commands:\n"
    "  run      run an application with its output filtered\n"
    "  audit    run it, then list what libraries printed and which rules were unused\n"
    "  suggest  write a rule file for the noise of an application or a log\n"
    "  check    find errors in rule files, and run their examples\n"
    "  filter   apply rules to a saved log or to stdin\n"
    "  presets  list the built-in rule sets, or print one\n"
    "\n"
    "For a service (an application started with `quiet run --service NAME`):\n"
    "  status   show what each rule has done; with --pid, inspect any process\n"
    "  tail     show the latest hidden messages\n"
    "  reload   check the rule files, and apply them without a restart\n"
    "  pause    let every line pass, and go on counting\n"
    "  resume   apply the rules again\n"
    "  forget   free the memory of a service that has ended\n"
    "\n"
    "See also `quiet COMMAND --help`, `quiet --version`, quiet(1) and quiet.conf(5).\n";

static const struct command {
    const char *name;
    int (*run)(const struct options *options);
    const char *operands;
    const char *purpose;
} COMMANDS[] = {
    {"run", command_run, "[OPTIONS] -- CMD [ARG...]",
     "Checks the rules, then runs CMD with its output filtered."},
    {"audit", command_audit, "[OPTIONS] -- CMD [ARG...]",
     "Runs CMD, then reports library output that no rule covers (\"new\") and rules\n"
     "that matched nothing (\"unused\"). Exits with CMD's status if CMD fails, and\n"
     "otherwise with 1 if there is new output."},
    {"suggest", command_suggest,
     "[OPTIONS] -- CMD [ARG...]\n       quiet suggest [OPTIONS] [LOG...]",
     "Prints a rule file for the noise in CMD's output, in each LOG, or in stdin.\n"
     "Prefer CMD, as a log does not show which library printed a line. Lines that\n"
     "your rules already cover are left out. Read the file before you use it."},
    {"check", command_check, "[OPTIONS] [FILE...]",
     "Reports errors and rules that can never apply, and runs the rules' examples.\n"
     "Each FILE is checked alone. The rules of all options are checked together."},
    {"filter", command_filter, "[OPTIONS] [LOG...]", "Applies the rules to each LOG, or to stdin."},
    {"presets", command_presets, "[NAME]", "Lists the built-in rule sets, or prints one."},
    {"status", command_status, "[OPTIONS] [SERVICE]\n       quiet status --pid PID [--json]",
     "Shows each service, its running processes, and what every rule has done."},
    {"tail", command_tail, "[OPTIONS] SERVICE",
     "Shows the latest hidden messages, also from before a restart."},
    {"reload", command_reload, "SERVICE",
     "Checks the service's rule files. If they have no error, every process applies\n"
     "them from its next line. Otherwise nothing changes."},
    {"pause", command_pause, "SERVICE",
     "Lets every line pass until `quiet resume` or a restart. The rules go on\n"
     "counting what they match."},
    {"resume", command_resume, "SERVICE", "Ends a pause, so that the rules apply again."},
    {"forget", command_forget, "SERVICE",
     "Frees the counts and messages of a service that has ended."},
};

// NULL after reporting that there is none.
static const struct command *find_command(const char *word) {
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++) {
        if (strcmp(word, COMMANDS[i].name) == 0) {
            return &COMMANDS[i];
        }
    }
    if (*word == '-') {
        report_error("a command comes before \"%s\", as in `quiet run -p alsa -- app`", word);
    } else {
        report_error("unknown command \"%s\"; see `quiet --help`, or start an application with "
                     "`quiet run -- app`",
                     word);
    }
    return NULL;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        fputs(OVERVIEW, stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    if (strcmp(word, "--version") == 0) {
        puts("quiet " QUIET_VERSION);
        return EXIT_SUCCESS;
    }
    const bool wants_help =
        strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
    if (wants_help && argc == 2) {
        fputs(OVERVIEW, stdout);
        return EXIT_SUCCESS;
    }

    static struct options options;
    const struct command *command = find_command(wants_help ? argv[2] : word);
    if (command == NULL || (!wants_help && !options_parse(argc - 1, argv + 1, &options))) {
        return EXIT_USAGE;
    }
    if (wants_help || options.help) {
        printf("Usage: quiet %s %s\n%s\n\n", command->name, command->operands, command->purpose);
        options_print_help(command->name);
        return EXIT_SUCCESS;
    }
    return command->run(&options);
}

int main(int argc, char **argv) {
    const int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report_error("cannot write to stdout: %s", strerror(errno));
        return status != EXIT_SUCCESS ? status : EXIT_FAILURE;
    }
    return status;
}
