"""install: rules, mistakes, loggers and workers."""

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
        ("context(pid=1).__enter__()", "ValueError: pid: .*built-in"),
    ],
)
def test_mistake_is_named_and_changes_nothing(python, tmp_path, call, expected):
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
