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
    "  quiet run --mute '*' -- app         hide every library's output, except errors\n"
    "  quiet audit -- app                  find out which library prints what\n"
    "  quiet run --mute 'libfoo*' -- app   hide one library's output\n"
    "\n"
    "Commands:\n"
    "  run      run a program with its output filtered\n"
    "  audit    run it, then list what libraries printed and which rules were unused\n"
    "  suggest  write a rule file for the noise of a program or a log\n"
    "  check    find errors in rule files, and run their examples\n"
    "  filter   apply rules to a saved log or to stdin\n"
    "  presets  list the built-in rule sets, or print one\n"
    "\n"
    "For a service, which is started with `quiet run --service NAME`:\n"
    "  status   show what each rule has done; with --pid, inspect any process\n"
    "  tail     show the latest hidden messages\n"
    "  reload   check the rule files, and apply them without a restart\n"
    "  pause    let every line pass, and go on counting\n"
    "  resume   apply the rules again\n"
    "  forget   free the memory of a service that has ended\n"
    "\n"
    "See also `quiet COMMAND --help`, `quiet --version`, quiet(1) and quiet.conf(5).\n";

static const struct command {
    struct syntax syntax;
    int (*run)(const struct options *options);
} COMMANDS[] = {
    {{"run", "[OPTIONS] -- CMD [ARG...]",
      "Checks the rules, then runs CMD with its output filtered.",
      TAKES_RULES | TAKES_REPLAY | TAKES_RELAY | TAKES_ONLY_A_COMMAND},
     command_run},
    {{"audit", "[OPTIONS] -- CMD [ARG...]",
      "Runs CMD under the rules. Then reports what libraries printed that no rule took\n"
      "(new), and your rules that matched nothing (unused). Exits with CMD's status if\n"
      "that is not 0, and otherwise with 1 if there is a finding that --fail-on names.",
      TAKES_RULES | TAKES_REPLAY | TAKES_AUDIT | TAKES_ONLY_A_COMMAND},
     command_audit},
    {{"check", "[OPTIONS] [FILE...]",
      "Reports errors and rules that can never apply, and runs the rules' examples.\n"
      "Each FILE is checked by itself. The options' rules are checked together.",
      TAKES_RULES},
     command_check},
    {{"filter", "[OPTIONS] [LOG...]", "Applies the rules to each LOG, or to stdin.",
      TAKES_RULES | TAKES_ORIGIN},
     command_filter},
    {{"suggest", "[OPTIONS] [LOG...]\n       quiet suggest [OPTIONS] -- CMD [ARG...]",
      "Prints a rule file for the noise in each LOG, in stdin, or in CMD's output.\n"
      "Prefer CMD: only a run tells a library's lines from the application's own.\n"
      "Lines that the options' rules take are left out. Read the file before you use it.",
      TAKES_RULES | TAKES_LOGS_OR_A_COMMAND},
     command_suggest},
    {{"presets", "[NAME]", "Lists the built-in rule sets, or prints one.", 0}, command_presets},
    {{"status", "[OPTIONS] [SERVICE]\n       quiet status --pid PID [--json]",
      "Shows each service, its running processes, and what every rule has done.", TAKES_STATUS},
     command_status},
    {{"tail", "[OPTIONS] SERVICE", "Shows the latest hidden messages, also from before a restart.",
      TAKES_FOLLOW},
     command_tail},
    {{"reload", "SERVICE",
      "Checks the service's rule files. If they have no error, every process applies\n"
      "them from its next line. Otherwise nothing changes.",
      0},
     command_reload},
    {{"pause", "SERVICE",
      "Lets every line pass until `resume`, also after a restart. Lines are still counted.", 0},
     command_pause},
    {{"resume", "SERVICE", "Ends a pause.", 0}, command_resume},
    {{"forget", "SERVICE", "Frees the counts, messages and pause of a service that has ended.", 0},
     command_forget},
};

static int run_command(const struct command *command, int argc, char **argv) {
    static struct options options;
    if (!options_parse(&command->syntax, argc, argv, &options)) {
        return EXIT_USAGE;
    }
    if (options.help) {
        options_print_help(&command->syntax);
        return EXIT_SUCCESS;
    }
    return command->run(&options);
}

static const struct command *find_command(const char *word) {
    for (size_t i = 0; i < sizeof COMMANDS / sizeof *COMMANDS; i++) {
        if (strcmp(word, COMMANDS[i].syntax.command) == 0) {
            return &COMMANDS[i];
        }
    }
    if (*word == '-') {
        report_error("a command comes before \"%s\", as in `quiet run -p alsa -- app`", word);
    } else {
        report_error(
            "unknown command \"%s\"; use run, audit, suggest, check, filter or presets, or for a "
            "service status, tail, reload, pause, resume or forget",
            word);
    }
    return NULL;
}

static int give_help(const char *topic) {
    if (topic == NULL) {
        fputs(OVERVIEW, stdout);
        return EXIT_SUCCESS;
    }
    const struct command *command = find_command(topic);
    if (command == NULL) {
        return EXIT_USAGE;
    }
    options_print_help(&command->syntax);
    return EXIT_SUCCESS;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        fputs(OVERVIEW, stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        return give_help(argv[2]);
    }
    if (strcmp(word, "--version") == 0) {
        puts("quiet " QUIET_VERSION);
        return EXIT_SUCCESS;
    }
    const struct command *command = find_command(word);
    return command != NULL ? run_command(command, argc - 1, argv + 1) : EXIT_USAGE;
}

int main(int argc, char **argv) {
    const int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report_error("cannot write to stdout: %s", strerror(errno));
        return status != EXIT_SUCCESS ? status : EXIT_FAILURE;
    }
    return status;
}
