"""silence, capture and context."""

import signal
import sys
from collections import Counter

import pytest
from conftest import BUILD

PRELOADED = {"LD_PRELOAD": str(BUILD / "libquiet.so")}


def test_importing_changes_nothing(run):
    script = """if True:
        import atexit, os, re, subprocess, sys
        def state():
            status = re.findall("(?m)^(?:Threads|Sig[BIC]).*", open("/proc/self/status").read())
            environment = subprocess.check_output("env")
            return status, os.listdir("/proc/self/fd"), environment, atexit._ncallbacks()
        import logging
        before = state()
        import libquiet
        assert state() == before
        assert "libquiet.so" not in open("/proc/self/maps").read()
    """
    assert run(sys.executable, "-c", script) == ("", "")


@pytest.mark.parametrize("variables", [{}, {"PYTHONUNBUFFERED": "1"}, PRELOADED])
def test_silence_takes_what_is_native_and_nothing_of_pythons(python, variables):
    script = """
        import traceback, warnings
        vendor.out("before")
        with libquiet.silence():
            vendor.out("noise")
            vendor.err("noise")
            vendor.in_thread("noise")
            ctypes.CDLL(None).puts(b"noise")
            print("print", flush=True)
            os.write(1, b"write\\n")
            vendor.call_back(lambda: print("callback", flush=True))
            logging.warning("logging")
            traceback.print_exception(ValueError, ValueError("traceback"), None)
        vendor.out("after")
    """
    assert python(script, **variables) == (
        "before\nprint\nwrite\ncallback\nafter\n",
        "WARNING:root:logging\nValueError: traceback\n",
    )


def test_text_is_filtered_by_the_rules_under_which_it_was_printed(python):
    script = """
        vendor.unflushed("before\\nunfinished ")
        with libquiet.capture() as messages:
            vendor.unflushed("inside\\nno newline")
        vendor.out("after")
        assert [message.text for message in messages] == ["inside", "no newline"], messages
        print("noise before")
        with libquiet.silence(match="noise"):
            print("noise inside")
        print("noise after")
    """
    assert python(script) == ("before\nunfinished after\nnoise before\nnoise after\n", "")


def test_pythons_unfinished_line_is_not_taken_with_native_text(python):
    script = """
        with libquiet.silence():
            print("loading... ", end="", flush=True)
            vendor.out("noise")
            print("done", flush=True)
            vendor.unflushed("noise without a newline")
            ctypes.CDLL(None).fflush(None)
            print("mine", flush=True)
    """
    assert python(script) == ("loading... done\nmine\n", "")


def test_arguments_narrow_a_block(python):
    script = r"""
        with libquiet.silence(library="libjack*"):
            vendor.err("other library")
        with libquiet.silence(library=["libjack*", "vendor*"], match=["^a", r'"\\\d"']):
            for text in ("a", 'quoted "\\1"', "no match"):
                vendor.err(text)
        with libquiet.silence(presets="libpng"):
            vendor.err("libpng warning: iCCP: known incorrect sRGB profile")
            vendor.err("libpng error: IDAT: CRC error")
    """
    assert python(script) == ("", "other library\nno match\nlibpng error: IDAT: CRC error\n")


def test_messages_describe_themselves(python):
    script = r"""
        with libquiet.capture(match=r"(?<level>[EI]) job (?<job>\d+)|plain") as messages:
            vendor.out("\x1b[31mE job 7\x1b[0m")
            with libquiet.context(model='res"net', batch=3):
                vendor.err(b"plain \xff %s {pid}")
            vendor.err("other")
        Message = libquiet.Message
        labels = {"model": 'res"net', "batch": "3"}
        assert messages == [
            Message("E job 7", "vendor.so", "stdout", "error", "capture", {"job": "7"}),
            Message("plain \ufffd %s {pid}", "vendor.so", "stderr", "warn", "capture", labels),
        ], messages
    """
    assert python(script) == ("", "other\n")


def test_blocks_nest_and_the_innermost_decides(python):
    script = """
        with libquiet.capture() as outer:
            vendor.err("1")
            with libquiet.capture(match="a") as inner:
                vendor.err("2a")
                vendor.err("2b")
                with libquiet.silence():
                    vendor.err("3a")
            vendor.err("4a")
            libquiet.flush()
            print([message.text for message in outer], [message.text for message in inner])
    """
    assert python(script) == ("['1', '2b', '4a'] ['2a']\n", "")


def test_exception_ends_the_block_and_is_shown(python):
    script = """
        try:
            with libquiet.capture() as messages, libquiet.silence(match="noise"):
                vendor.err("taken")
                raise KeyError
        except KeyError:
            vendor.err(f"after {messages[0].text}")
        with libquiet.silence():
            raise ValueError("mine")
    """
    _, err = python(script, status=1)
    assert err.startswith("after taken\nTraceback")
    assert err.endswith("ValueError: mine\n")


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ("libquiet.capture()", "long before\nlast words\n"),
        ("libquiet.silence(match='before')", "last words\n"),
    ],
)
def test_abort_leaves_the_last_words(python, block, expected):
    script = f"""
        import time
        with {block}:
            vendor.err("long before")
            time.sleep(0.05)
            ctypes.CDLL(vendor.__file__).print_and_abort(b"last words")
    """
    assert python(script, status=-signal.SIGABRT) == ("", expected)


def test_decorator_covers_functions_generators_and_coroutines(python):
    script = """
        import asyncio

        @libquiet.silence()
        def count(n):
            vendor.err("noise")
            return n and 1 + count(n - 1)

        @libquiet.silence()
        def generate():
            vendor.err("noise")
            yield 4

        @libquiet.silence()
        async def wait(n):
            await asyncio.sleep(n / 100)
            await asyncio.to_thread(vendor.err, "noise")
            return n

        async def main():
            return await asyncio.gather(wait(1), wait(2))

        vendor.err(f"{count.__name__} {count(3)} {list(generate())} {asyncio.run(main())}")
    """
    assert python(script) == ("", "count 3 [4] [1, 2]\n")


def test_tasks_end_their_blocks_in_any_order(python):
    script = """
        import asyncio

        async def task(name, own_turn, next_turn):
            with libquiet.capture(match=name) as messages, libquiet.context(**{name: "yes"}):
                await own_turn.wait()
                vendor.err(name)
            next_turn.set()
            return [(message.text, list(message.fields)) for message in messages]

        async def main():
            first, second = asyncio.Event(), asyncio.Event()
            asyncio.get_running_loop().call_later(0.01, first.set)
            print(await asyncio.gather(task("a", first, second), task("b", second, first)))

        asyncio.run(main())
        vendor.err("a b")
    """
    assert python(script) == ("[[('a', ['a', 'b'])], [('b', ['b'])]]\n", "a b\n")


def test_threads_capture_their_own_lines_at_once(python):
    script = """
        from concurrent.futures import ThreadPoolExecutor

        def work(job):
            for round in range(50):
                with libquiet.context(job=job), libquiet.capture() as messages:
                    vendor.err(f"{job} {round}")
                    os.write(1, b"mine\\n")
                found = [(message.text, message.fields) for message in messages]
                assert found == [(f"{job} {round}", {"job": str(job)})], found

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(8)))
        vendor.err("after")
    """
    assert python(script) == ("mine\n" * 400, "after\n")


def test_inner_context_gives_the_outer_value_back(python):
    script = """
        with libquiet.capture() as messages:
            with libquiet.context(model="outer"):
                with libquiet.context(model="inner"):
                    vendor.err("x")
                vendor.err("x")
                vendor.in_thread("x")
            vendor.err("x")
        print([message.fields.get("model") for message in messages])
    """
    assert python(script) == ("['inner', 'outer', None, None]\n", "")


def test_interrupt_while_entering_leaves_no_block_open(python):
    script = """
        from libquiet import _native
        start = _native.start

        def interrupted(rules):
            start(rules)
            raise KeyboardInterrupt

        _native.start = interrupted
        try:
            libquiet.silence().__enter__()
        except KeyboardInterrupt:
            vendor.err("after")
    """
    assert python(script) == ("", "after\n")


def test_100_megabytes_under_the_gil_are_silenced(python):
    script = """
        with libquiet.silence():
            ctypes.PyDLL(vendor.__file__).print_lines(100_000, 1000)
    """
    assert python(script) == ("", "")


def test_100_megabytes_under_the_gil_are_captured_or_pass(python, tmp_path):
    script = """
        with libquiet.capture() as messages:
            ctypes.PyDLL(vendor.__file__).print_lines(100_000, 1000)
        assert [int(message.text[5:]) for message in messages] == list(range(len(messages)))
        print(len(messages), file=sys.stderr)
    """
    with open(tmp_path / "out", "w+") as out:
        warning, captured = python(script, stdout=out)[1].splitlines()
        out.seek(0)
        passed = [int(line[5:]) for line in out]
        out.truncate(0)
    assert "full" in warning
    assert int(captured) > 10_000
    assert passed == list(range(int(captured), 100_000))


def test_capture_is_not_limited_by_the_queue_while_python_can_run(python):
    script = """
        import time
        from libquiet import _native
        with libquiet.capture() as messages:
            for _ in range(5):
                ctypes.CDLL(vendor.__file__).print_lines(1000, 8000)
                while _native.queued_bytes() > 2**20:
                    time.sleep(0.001)
        print(len(messages))
    """
    assert python(script) == ("5000\n", "")


def test_what_a_subprocess_returns_is_left_alone(python):
    script = """
        import subprocess
        with libquiet.silence(match="noise"), libquiet.capture():
            data = subprocess.check_output(["echo", "noise"])
        print(data)
    """
    assert python(script) == ("b'noise\\n'\n", "")


def test_quiet_off_shows_everything(python):
    script = """
        with libquiet.context(a=1), libquiet.capture() as messages:
            vendor.err("noise")
        print(messages)
    """
    assert python(script, QUIET_OFF="1") == ("[]\n", "noise\n")


def test_no_line_is_lost_or_doubled_at_the_edges_of_captures(python):
    script = """
        done, captured = threading.Event(), []
        library = ctypes.CDLL(vendor.__file__)

        def keep_printing():
            calls = 0
            while not done.wait(0.0001):
                library.print_lines(10, 10)
                calls += 1
            os.write(2, b"%d\\n" % calls)

        threads = [threading.Thread(target=keep_printing) for _ in range(4)]
        for thread in threads:
            thread.start()
        for _ in range(500):
            with libquiet.capture() as messages:
                done.wait(0.0001)
            captured += [message.text for message in messages]
        done.set()
        for thread in threads:
            thread.join()
        print("".join(f"{text}\\n" for text in captured), end="")
    """
    out, err = python(script)
    calls = sum(map(int, err.split()))
    assert Counter(out.splitlines()) == {f"line {i:<4}": calls for i in range(10)}


def test_line_that_another_thread_ends_after_the_block_is_not_delayed(python):
    script = """
        import time
        libc = ctypes.CDLL(None)
        begun, ended = threading.Event(), threading.Event()

        def print_slowly():
            libc.write(1, b"begun ", 6)
            begun.set()
            ended.wait()
            libc.write(1, b"ended\\n", 6)

        thread = threading.Thread(target=print_slowly)
        with libquiet.capture() as messages:
            thread.start()
            begun.wait()
        ended.set()
        thread.join()
        time.sleep(0.5)
        os.write(1, b"later %d\\n" % len(messages))
    """
    assert python(script) == ("begun ended\nlater 0\n", "")
