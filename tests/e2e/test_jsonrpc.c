// The preset jsonrpc: whatever a server prints, its client reads only messages, and all of them.
#include <string.h>

#include "tests/support/e2e.h"

#define MESSAGE "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":null}"

// `cat` stands for a server: it prints what the test sends, when the test sends it.
#define SERVER(...)                                                                                \
    ((Command){                                                                                    \
        .argv = LIST("cat"), .shim = true, .env = LIST("QUIET_CONFIG=@jsonrpc"), __VA_ARGS__})

static void assert_sorted(const char *printed, const char *out, const char *err) {
    assert_output(run(SERVER(.input = printed)), out, err);
}

static void messages_stay_in_any_order_of_members(void **state) {
    (void)state;
    const char *messages =
        MESSAGE "\n"
                "{\"result\":{\"a\":[{},\"}\\\"\\\\\"]},\"jsonrpc\":\"2.0\",\"id\":1}\n"
                "{\"id\": 1, \"jsonrpc\": \"2.0\", \"result\": \"\xc3\xa9\"}\n"
                "{\"trace\":\"x\",\"jsonrpc\":\"2.0\",\"method\":\"ping\"}\n"
                "[" MESSAGE "," MESSAGE "]\n";
    assert_sorted(messages, messages, "");
}

static void all_else_goes_to_stderr(void **state) {
    (void)state;
    const char *noise = "ready\n\n[1, 2]\n[]\n{}\n42\n{\n  first: 'x'\n}\n{'jsonrpc': '2.0'}\n"
                        "{\"level\":30,\"msg\":\"jsonrpc\"}\n{\"id\":1,\"name\":\"x\"}\n"
                        "{\"level\":30,\"sent\":" MESSAGE "}\n{\"result\":42}\n"
                        "Content-Length: 5\nContent-Type: text/html\r\n";
    const Result result = run(SERVER(.input = formatted("%s" MESSAGE "\n", noise)));
    assert_text(result.out, MESSAGE "\n");
    assert_text(result.err, noise);
}

static void a_message_is_freed_from_unfinished_text(void **state) {
    (void)state;
    const char *const prefixes[] = {"Opening store... ", "[1/3] {x} \"", "{\"level\":30}", "\r 50%",
                                    "\033[32mok\033[0m", "\033[?25l"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        const Result result = run(SERVER(.input = formatted("%s" MESSAGE "\n", prefixes[i])));
        assert_text(result.out, MESSAGE "\n");
    }
    assert_sorted("Opening store... " MESSAGE "\n", MESSAGE "\n", "Opening store... \n");
}

static void unfinished_text_that_waits_goes_to_stderr(void **state) {
    (void)state;
    Process *process = start(SERVER(.interactive = true));
    send_input(process, "Reading index... ");
    await_err(process, "Reading index... ");
    send_input(process, MESSAGE "\n");
    assert_text(finish(process).out, MESSAGE "\n");
}

static void a_message_survives_a_pause_at_any_point(void **state) {
    (void)state;
    const char *message = "{\"id\":1,\"result\":{},\"jsonrpc\":\"2.0\"}\n";
    for (int cut = 1; cut < (int)strlen(message); cut++) {
        const char *head = formatted("%.*s", cut, message);
        Process *process = start(SERVER(.interactive = true));
        send_input(process, head);
        await_out(process, head);
        send_input(process, message + cut);
        assert_output(finish(process), message, "");
    }
}

static void large_messages_stay_whole(void **state) {
    (void)state;
    const size_t counts[] = {1000, 60000, 200000}; // the last is past the limit for a line
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        const char *items = repeated("{\"a\":\"b\\n\"},", counts[i]);
        const char *message = formatted("{\"result\":[%s0],\"jsonrpc\":\"2.0\",\"id\":1}\n", items);
        assert_sorted(message, message, "");
    }
}

static void no_length_falls_between_short_and_long(void **state) {
    (void)state;
    Buffer messages = {0};
    for (size_t length = 32720; length < 32780; length++) {
        append_text(&messages,
                    formatted("{\"result\":\"%s\",\"jsonrpc\":\"2.0\"}\n", repeated("x", length)));
    }
    assert_sorted(messages.bytes.data, messages.bytes.data, "");
}

static void a_large_log_record_goes_to_stderr(void **state) {
    (void)state;
    const char *record =
        formatted("{\"level\":30,\"rows\":[%s0]}\n", repeated("{\"id\":1},", 60000));
    assert_sorted(record, "", record);
}

static void a_framed_body_passes_whatever_it_holds(void **state) {
    (void)state;
    const char *body = "{\n  \"jsonrpc\": \"2.0\",\n  \"method\": \"exit\"\n}";
    const char *length = formatted("Content-Length: %zu\r\n", strlen(body));
    const char *type = "Content-Type: application/vscode-jsonrpc; charset=utf-8\r\n";
    const char *plain = formatted("%s\r\n%s", length, body);
    const char *typed = formatted("%s%s\r\n%s", length, type, body);
    const char *type_first = formatted("%s%s\r\n%s", type, length, body);
    assert_sorted(formatted("start\n%s%snote\n..*%s\n", plain, typed, type_first),
                  formatted("%s%s%s", plain, typed, type_first), "start\nnote\n..*\n\n");
}

static void a_header_may_take_any_valid_form(void **state) {
    (void)state;
    const char *const headers[] = {
        "content-length: 2\r\n",
        "CONTENT-LENGTH:2\r\n",
        "Content-Length:\t 2 \t\r\n",
        "Content-Length: 00000000000000000000002\r\n",
        "Content-Length: 2\r\nX-Trace: 1\r\n",
        "content-type:application/vscode-jsonrpc;charset=utf8\r\ncontent-length: 2\r\n",
        "Content-Type: application/json\r\nContent-Length: 2\r\n",
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        const char *message = formatted("%s\r\n{}", headers[i]);
        assert_sorted(formatted("%s%s", message, message), formatted("%s%s", message, message), "");
        if (strstr(message, "application/json\r") == NULL) {
            assert_sorted(formatted("loading... %s", message), message, "loading... \n");
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        E2E_TEST(messages_stay_in_any_order_of_members),
        E2E_TEST(all_else_goes_to_stderr),
        E2E_TEST(a_message_is_freed_from_unfinished_text),
        E2E_TEST(unfinished_text_that_waits_goes_to_stderr),
        E2E_TEST(a_message_survives_a_pause_at_any_point),
        E2E_TEST(large_messages_stay_whole),
        E2E_TEST(no_length_falls_between_short_and_long),
        E2E_TEST(a_large_log_record_goes_to_stderr),
        E2E_TEST(a_framed_body_passes_whatever_it_holds),
        E2E_TEST(a_header_may_take_any_valid_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
