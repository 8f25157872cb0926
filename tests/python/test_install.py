"""install: rules, errors, loggers and workers."""

import os
import shutil
import signal
import sys

import pytest

PNG_NOISE = "libpng warning: iCCP: known incorrect sRGB profile"


def test_rules_last_until_they_are_replaced_or_uninstalled(python, tmp_path):
    rules = '\ufeffrules = ({ match = "^file \\d"; action = "drop"; });\r\n# "é" \\\r\n'
    (tmp_path / "app.conf").write_bytes(rules.encode())
    script = rf"""
        def print_all(when):
            for text in ("Skipped 3", "file 1", "{PNG_NOISE}"):
                vendor.err(text)
            vendor.err(when)

        libquiet.uninstall()
        libquiet.install(presets=["libpng"], drop=[r"^Skipped \d+"], config="app.conf")
        os.remove("app.conf")
        os.chdir("/")
        with libquiet.silence(match="other"):
            print_all("in a block")
        print_all("installed")
        libquiet.install(drop="^file|png")
        print_all("replaced")
        libquiet.uninstall()
        print_all("gone")
    """
    expected = f"in a block\ninstalled\nSkipped 3\nreplaced\nSkipped 3\nfile 1\n{PNG_NOISE}\ngone\n"
    assert python(script) == ("", expected)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("install(drop=['('])", "RuleError: .*parenthesis"),
        ("install(drop=['a\\0'])", "RuleError: .*NUL"),
        ("install(presets=['libpgn'])", "RuleError: .*libpgn.*libpng"),
        ("install(config='missing.conf')", "RuleError: .*missing.conf"),
        ("install(config='.')", "RuleError: .*regular file"),
        ("install(config='bad.conf')", "RuleError: .*bad.conf:2: .*mach"),
        ("install(config='utf16.conf')", "RuleError: .*UTF-8"),
        ("install(drop=[1])", "TypeError: .*string"),
        ("install(drop='x', logger='vendor')", "TypeError: .*getLogger"),
        ("capture(match='(').__enter__()", "RuleError: .*parenthesis"),
        ("silence(threads='mine')", "ValueError: .*current"),
        ("silence(except_level='eror').start()", "RuleError: .*eror.*error"),
        ("context(pid=1).__enter__()", "ValueError: pid: .*built-in"),
    ],
)
def test_error_is_named_and_changes_nothing(python, tmp_path, call, expected):
    (tmp_path / "bad.conf").write_text('rules = (\n{ mach = "x"; action = "drop"; });')
    (tmp_path / "utf16.conf").write_text("rules = ();", "utf-16")
    script = f"""
        import re
        libquiet.install(drop=["noise"])
        try:
            libquiet.{call}
        except Exception as error:
            said = f"{{type(error).__name__}}: {{error}}"
        assert re.match({expected!r}, said), said
        with libquiet.silence(match="other"):
            vendor.err("noise")
        vendor.err("kept")
    """
    assert python(script) == ("", "kept\n")


def test_dropped_lines_become_records(python):
    script = rf"""
        form = "%(levelname)s %(name)s %(library)s %(rule)s %(model)s: %(message)s"
        logging.basicConfig(format=form, level=logging.INFO, stream=sys.stdout)
        logger = logging.getLogger("vendor")
        libquiet.install(presets="libpng", drop=r"^(?<level>[A-Z])\d ", logger=logger)
        with libquiet.context(model="resnet", name="not the logger's"):
            for text in ("{PNG_NOISE}", "E1 100%s", "I2 b", "D3 too verbose", "other"):
                vendor.err(text)
    """
    out, err = python(script)
    first, *others = out.splitlines()
    assert first.startswith("WARNING vendor vendor.so libpng")
    assert first.endswith(f" resnet: {PNG_NOISE}")
    assert others == [
        "ERROR vendor vendor.so drop resnet: E1 100%s",
        "INFO vendor vendor.so drop resnet: I2 b",
    ]
    assert err == "other\n"


def test_records_arrive_without_being_asked_for(python):
    script = """
        arrived = threading.Event()
        logger = logging.getLogger("vendor")
        logger.addFilter(lambda record: arrived.set())
        libquiet.install(drop="noise", logger=logger)
        vendor.err("noise")
        print(arrived.wait(60))
    """
    assert python(script) == ("True\n", "")


HANDLERS = {
    "stream": "handler = logging.StreamHandler()",
    "native": "handler = logging.Handler(); handler.emit = lambda r: vendor.err(r.getMessage())",
    "queue": """
        import atexit, logging.handlers, queue
        handler = logging.handlers.QueueHandler(queue.Queue())
        listener = logging.handlers.QueueListener(handler.queue, logging.StreamHandler())
        listener.start()
        atexit.register(listener.stop)
    """,
    "with a block": """
        handler = logging.StreamHandler()
        handler.emit = libquiet.silence(match="other")(handler.emit)
    """,
}


@pytest.mark.parametrize("kind", HANDLERS)
def test_handler_that_prints_to_stderr_does_not_loop(python, kind):
    script = f"""
        {HANDLERS[kind]}
        logger = logging.getLogger("vendor")
        logger.addHandler(handler)
        libquiet.install(drop="noise", logger=logger)
        for i in range(100):
            vendor.err(f"noise {{i}}")
        libquiet.flush()
    """
    assert python(script) == ("", "".join(f"noise {i}\n" for i in range(100)))


def test_handler_that_raises_stops_nothing(python):
    script = """
        logger = logging.getLogger("vendor")
        logger.addFilter(lambda record: print(1 // int(record.msg)))
        libquiet.install(drop="^[01]$", logger=logger)
        vendor.err("0")
        vendor.err("1")
        libquiet.uninstall()
    """
    out, err = python(script)
    assert out == "1\n"
    assert "ZeroDivisionError" in err


WORKERS = """
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    logging.basicConfig(filename="log", format="%(message)s")

    def work(job):
        vendor.err(f"noise {job}")
        vendor.out("kept")

    def run_workers():
        context = multiprocessing.get_context(sys.argv[1])
        with ProcessPoolExecutor(2, context) as pool:
            list(pool.map(work, range(4)))
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_are_as_quiet_as_their_parent(python, method):
    script = f"""{WORKERS}
    if __name__ == "__main__":
        libquiet.install(drop="^noise")
        run_workers()
        libquiet.uninstall()
        vendor.err("uninstalled")
        run_workers()
    """
    out, err = python(script, method)
    assert out == "kept\n" * 8
    first, *noise = err.splitlines()
    assert (first, sorted(noise)) == ("uninstalled", [f"noise {i}" for i in range(4)])


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_log_each_line_once(python, tmp_path, method):
    script = f"""{WORKERS}
    if __name__ == "__main__":
        libquiet.install(drop="^noise", logger=logging.getLogger("vendor"))
        vendor.err("noise 4")
        run_workers()
    """
    assert python(script, method) == ("kept\n" * 4, "")
    assert sorted((tmp_path / "log").read_text().splitlines()) == [f"noise {i}" for i in range(5)]


def test_fork_waits_for_a_running_handler(python):
    script = """
        import time
        busy, begun = threading.Lock(), threading.Event()

        def handle(record):
            with busy:
                begun.set()
                time.sleep(0.1)

        logger = logging.getLogger("vendor")
        logger.addFilter(handle)
        libquiet.install(drop="noise", logger=logger)
        vendor.err("noise")
        begun.wait()
        if os.fork() == 0:
            os._exit(busy.locked())
        print(os.wait()[1])
    """
    assert python(script, PYTHONWARNINGS="ignore") == ("0\n", "")


def test_forked_child_keeps_only_the_blocks_that_can_work_there(python):
    script = """
        entered, done = threading.Event(), threading.Event()

        def hold_a_block():
            with libquiet.silence(match="other thread"):
                entered.set()
                done.wait()

        threading.Thread(target=hold_a_block).start()
        entered.wait()
        with libquiet.silence(match="own"), libquiet.capture(match="captured") as messages:
            vendor.err("captured before")
            if os.fork() == 0:
                for text in ("own", "other thread", "captured in the child"):
                    vendor.err(text)
                os._exit(0)
            os.wait()
        done.set()
        print([message.text for message in messages])
    """
    assert python(script, PYTHONWARNINGS="ignore") == (
        "['captured before']\n",
        "other thread\ncaptured in the child\n",
    )


def test_logger_alone_gets_all_native_lines_with_their_own_levels(python):
    script = """
        form = "%(levelname)s %(name)s %(fields)s %(message)s"
        logging.basicConfig(format=form, level=logging.INFO, stream=sys.stdout)
        libquiet.install(logger=logging.getLogger("v"))
        print("mine", file=sys.stderr)
        with libquiet.context(name="job"):
            vendor.err("ERROR 4: no file")
        vendor.err("[info] ready")
        vendor.err("plain")
    """
    assert python(script) == (
        "ERROR v {'name': 'job'} ERROR 4: no file\nINFO v {} [info] ready\nWARNING v {} plain\n",
        "mine\n",
    )


def test_logger_gets_what_presets_drop_of_a_callbacks_prints(python):
    script = f"""
        {HANDLERS["queue"]}
        logger = logging.getLogger("vendor")
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        libquiet.install(presets="lightgbm", logger=logger)
        vendor.call_back(lambda: print("[LightGBM] [Info] Total Bins 18"))
        libquiet.flush()
    """
    assert python(script) == ("", "called back\n[LightGBM] [Info] Total Bins 18\n")


def test_install_narrows_by_library_via_and_level_and_stays_behind_blocks(python):
    script = """
        with libquiet.capture(match="1") as messages:
            libquiet.install(library="vendor*", except_level="warn")
            for text in ("noise 1", "noise 2", "Warning: low"):
                vendor.err(text)
        libquiet.install(library="other*", drop="noise")
        vendor.err("noise 3")
        libquiet.install(via="vendor*")
        vendor.call_back(lambda: print("noise 4"))
        print([message.text for message in messages])
    """
    assert python(script) == ("['noise 1']\n", "Warning: low\nnoise 3\n")


def test_handler_that_exits_stops_no_later_record(python):
    script = """
        seen = threading.Semaphore(0)
        logger = logging.getLogger("vendor")
        logger.addFilter(lambda record: (print(record.msg), seen.release(), sys.exit(3)))
        libquiet.install(logger=logger)
        for text in "ab":
            vendor.err(text)
            assert seen.acquire(timeout=60)
        vendor.err("flushed")
        libquiet.flush()
        vendor.err("at exit")
    """
    out, err = python(script)
    assert (out, err.count("SystemExit: 3")) == ("a\nb\nflushed\nat exit\n", 4)


def test_slow_handler_leaves_a_bounded_queue_that_survives_a_crash(python, tmp_path):
    script = """
        begun = threading.Event()
        logger = logging.getLogger("vendor")
        logger.addFilter(lambda record: (begun.set(), threading.Event().wait()))
        libquiet.install(logger=logger)
        vendor.out("handled")
        begun.wait()
        for _ in range(20):
            with libquiet.silence(match="unrelated"):
                ctypes.CDLL(vendor.__file__).print_lines(1000, 1000)
        print(os.fstat(1).st_size, file=sys.stderr)
        os.abort()
    """
    with open(tmp_path / "out", "w") as out:
        warning, passed = python(script, stdout=out, status=-signal.SIGABRT)[1].splitlines()
    assert "full" in warning
    assert 20_000_000 - 16 * 2**20 <= int(passed) < 5_000_000
    assert (tmp_path / "out").stat().st_size == 20_000_000


def test_handler_may_uninstall_and_no_thread_is_left(python):
    script = """
        logger = logging.getLogger("vendor")
        logger.addFilter(lambda record: libquiet.uninstall())
        libquiet.install(logger=logger)
        vendor.err("noise")
        libquiet.flush()
        vendor.err("after")
        libquiet.install(logger=logger)
        libquiet.uninstall()
        for thread in threading.enumerate()[1:]:
            thread.join(5)
        print(threading.active_count())
    """
    assert python(script) == ("1\n", "after\n")


@pytest.mark.parametrize("name", ['a "b" \\ [c]*\n{pid}', "@\udcff:é", "~nobody-here"])
def test_unusual_file_names(run, tmp_path, site, name):
    (tmp_path / f"{name}.conf").write_text('rules = ({ match = "^file"; action = "drop"; });')
    shutil.copytree(site, tmp_path / "site" / name)
    shutil.copy(site / "vendor.so", tmp_path / f"{name}.so")
    shutil.copy(os.path.realpath(sys.executable), tmp_path / name)
    script = f"""if True:
        import ctypes, os, sys
        sys.path.insert(0, {f"site/{name}"!r})
        import libquiet
        library = ctypes.CDLL({f"./{name}.so"!r})
        libquiet.install(config={f"{name}.conf"!r})
        os.chdir("/")
        print("file")
        with libquiet.capture() as messages:
            library.print_lines(1, 7)
            print("mine", flush=True)
        assert messages[0].library == {f"{name}.so".replace(chr(0xDCFF), chr(0xFFFD))!a}, messages
    """
    command = (tmp_path / name, "-c", script)
    assert run(*command, PYTHONHOME=sys.base_prefix, PYTHONPATH="") == ("mine\n", "")


def test_worker_that_installs_for_itself_logs_its_last_lines(python):
    script = """
        import multiprocessing

        def work():
            logging.basicConfig(format="logged %(message)s")
            libquiet.install(logger=logging.getLogger("vendor"))
            vendor.err("last")

        multiprocessing.get_context("fork").Process(target=work).start()
    """
    assert python(script) == ("", "logged last\n")
