"""Interrupts, signal handlers, finalisers, threads, and several copies of the package."""

import pytest

BLOCKS = ["silence()", "capture()", "mute()", "as_warnings()", "capture(via='vendor*')"]


@pytest.mark.parametrize("block", [*BLOCKS, "context(job=1)"])
def test_interrupt_at_any_point_of_the_package_ends_the_block(python, block):
    script = f"""
        import itertools, opcode, warnings
        CALL = bytes([opcode.opmap.get("CALL", 0)])
        warnings.simplefilter("ignore")
        sys.unraisablehook = id  # for an interrupt of a generator that is being freed
        folder = os.path.dirname(libquiet.__file__)

        def interrupt_at(step):
            steps = itertools.count()

            def trace(frame, event, _):
                frame.f_trace_opcodes = True
                # These are where Python 3.11 runs signal handlers: on entry, and after a call.
                after_call = frame.f_code.co_code[frame.f_lasti - 10 :][:1] == CALL
                if (event == "call" or (event == "opcode" and after_call)) and next(steps) == step:
                    raise KeyboardInterrupt
                return trace

            sys.settrace(lambda frame, *rest: frame.f_code.co_filename.startswith(folder)
                         and trace(frame, *rest) or None)

        with libquiet.capture(match="^probe") as probes:
            for step in itertools.count():
                try:
                    interrupt_at(step)
                    with libquiet.{block}:
                        vendor.err("noise" if "context" not in {block!r} else "probe")
                    break
                except KeyboardInterrupt as error:
                    kept = error  # as a notebook keeps the traceback
                finally:
                    sys.settrace(None)
                vendor.err(f"probe {{step}}")
        free = [m.text for m in probes if m.text != "probe" and not m.fields]
        assert step > 10 and free == [f"probe {{i}}" for i in range(step)], (step, free)
        assert "write" not in vars(sys.stdout)
    """
    out, err = python(script)
    assert (out, set(err.splitlines()) - {"noise"}) == ("", set())


def test_pending_interrupt_at_the_end_closes_the_block_and_fills_its_list(python):
    script = """
        import signal

        class Matrix:
            __matmul__ = getattr(ctypes.CDLL(None), "raise")  # native, like numpy's

        signal.signal(signal.SIGINT, signal.default_int_handler)
        number = int(signal.SIGINT)
        try:
            with libquiet.capture() as messages:
                vendor.err("noise")
                Matrix() @ number
        except KeyboardInterrupt:
            vendor.err(f"after {messages[0].text}")
    """
    assert python(script) == ("", "after noise\n")


def test_storm_of_interrupts_leaves_no_block_open(python):
    script = """
        import random, signal
        random.seed(1)
        sys.unraisablehook = id

        def interrupt(_, frame):
            if frame.f_code.co_name not in ("<module>", "interrupt"):
                raise KeyboardInterrupt

        def use(block):
            with block:
                pass

        signal.signal(signal.SIGALRM, interrupt)
        assert libquiet.available()
        for block in (libquiet.silence(), libquiet.capture(), libquiet.mute()) * 300:
            signal.setitimer(signal.ITIMER_REAL, 0.00001 + random.random() / 10_000, 0.00003)
            try:
                use(block)
            except KeyboardInterrupt:
                pass
        signal.setitimer(signal.ITIMER_REAL, 0)
        vendor.err("after")
    """
    assert python(script) == ("", "after\n")


def test_signal_handlers_and_finalisers_may_use_everything(python):
    script = """
        import gc, signal
        logger, busy = logging.getLogger("vendor"), False
        logger.addHandler(logging.NullHandler())

        def use_everything(*_):
            global busy
            if not busy:
                busy = True
                with shared, libquiet.context(a=1), libquiet.capture(match="inner") as messages:
                    vendor.err("inner")
                    libquiet.flush()
                libquiet.install(drop="logged", logger=logger)
                vendor.err("logged")
                assert len(messages) == 1
                busy = False

        class Cycle:
            def __del__(self):
                with libquiet.silence(match="finaliser"), libquiet.capture(match="nothing"):
                    vendor.err("finaliser")

        shared = libquiet.silence(match="shared")
        signal.signal(signal.SIGALRM, use_everything)
        signal.setitimer(signal.ITIMER_REAL, 0.001, 0.005)
        gc.set_threshold(20)
        for i in range(300):
            cycle = Cycle()
            cycle.self = cycle
            with shared, libquiet.capture(match="outer") as messages:
                vendor.err("outer")
                vendor.err("shared")
            assert [message.text for message in messages] == ["outer"]
        signal.setitimer(signal.ITIMER_REAL, 0)
        vendor.err("shared outer")
    """
    assert python(script) == ("", "shared outer\n")


def test_finaliser_at_exit_does_not_wait_for_a_frozen_thread(python):
    script = """
        import time

        class Model:
            def __del__(self, libquiet=libquiet, vendor=vendor):
                with libquiet.capture(match="noise") as messages:
                    vendor.err("noise")
                libquiet.flush()
                vendor.err(f"got {len(messages)}")

        model, worker = Model(), {}
        exec("def run(capture):\\n while True:\\n  with capture(match='other'): pass", worker)
        threading.Thread(target=worker["run"], args=(libquiet.capture,), daemon=True).start()
        time.sleep(0.05)
    """
    assert python(script) == ("", "got 1\n")


def test_line_inside_silence_stays_hidden_as_other_threads_captures_end(python):
    script = """
        library, done = ctypes.CDLL(vendor.__file__), threading.Event()

        def keep_printing():
            while not done.is_set():
                library.print_lines(20, 10)

        with libquiet.silence():
            thread = threading.Thread(target=keep_printing)
            thread.start()
            for _ in range(500):
                with libquiet.capture():
                    pass
            done.set()
            thread.join()
    """
    assert python(script) == ("", "")


def test_blocks_leave_installed_counts_alone(python, tmp_path):
    rules = 'rules = ({ name = "f"; action = "keep"; first = 1; by = "shape"; });'
    (tmp_path / "first.conf").write_text(rules)
    script = """
        libquiet.install(config="first.conf")
        for i in range(3):
            with libquiet.silence(match="unrelated"):
                vendor.err(f"flood {i}")
    """
    assert python(script) == ("", "flood 0\nquiet: f: 2 more like: flood 1\n")


def test_thousands_of_tasks_are_in_blocks_at_once(python):
    script = """
        import asyncio

        async def job(i):
            with libquiet.silence(), libquiet.context(job=i), libquiet.capture() as messages:
                vendor.err(str(i))
                await asyncio.sleep(0)
            return [(message.text, message.fields["job"]) for message in messages]

        async def main():
            return await asyncio.gather(*map(job, range(3000)))

        assert asyncio.run(main()) == [[(str(i), str(i))] for i in range(3000)]
        vendor.err("after")
    """
    assert python(script) == ("", "after\n")


def test_no_thread_is_left_for_a_fork_to_warn_of(python):
    script = """
        import _thread
        os.register_at_fork(after_in_parent=lambda: print(_thread._count()))
        for count in (1, 50):
            for _ in range(count):
                with libquiet.capture():
                    pass
            assert threading.active_count() == 1
            if os.fork() == 0:
                os._exit(0)
            os.wait()
    """
    assert python(script) == ("0\n0\n", "")


def test_forked_child_keeps_a_block_that_another_thread_started(python):
    script = """
        thread = threading.Thread(target=libquiet.silence(match="noise").start)
        thread.start()
        thread.join()
        if os.fork() == 0:
            vendor.err("noise")
            os._exit(0)
        os.wait()
    """
    assert python(script) == ("", "")


def test_two_copies_of_the_package_do_not_disturb_each_other(python):
    script = """
        import shutil
        shutil.copytree(os.path.dirname(libquiet.__file__), "vendored")
        import vendored
        libquiet.install(drop="^first")
        vendored.install(drop="^second")
        with libquiet.capture(match="er$") as outer:
            with vendored.capture(match="er$") as inner:
                vendor.err("inner")
            vendor.err("outer")
        vendor.err("second")
        vendored.uninstall()
        vendor.err("first")
        vendor.err("second again")
        print([message.text for message in outer + inner])
    """
    assert python(script) == ("['outer', 'inner']\n", "second again\n")


def test_blocks_do_nothing_under_a_preloaded_copy_that_is_too_old(python, run, tmp_path):
    (tmp_path / "old.c").write_text("int old;")
    run("cc", "-shared", "-fPIC", "-Wl,-soname,libquiet.so", "old.c", "-o", "old.so")
    script = """
        with libquiet.capture() as messages:
            vendor.out("shown")
        print(libquiet.available(), messages)
    """
    out, err = python(script, LD_PRELOAD="./old.so")
    assert out == "shown\nFalse []\n"
    assert "RuntimeWarning: libquiet filters nothing: an older libquiet.so" in err


def test_subinterpreter_does_not_disturb_the_main_one(python):
    pytest.importorskip("_testcapi")
    script = """
        import _testcapi
        libquiet.install(drop="^noise")
        with libquiet.capture(match="^line") as outer:
            assert 0 == _testcapi.run_in_subinterp('''if True:
                import ctypes, libquiet, logging, sys
                logging.basicConfig(format="logged %(message)s")
                libquiet.install(drop="^sub", logger=logging.getLogger("vendor"))
                for _ in range(3):
                    with libquiet.capture(match="^line") as inner:
                        ctypes.CDLL(None).puts(b"line inner")
                    assert len(inner) == 1
                ctypes.CDLL(None).puts(b"sub")
            ''')
            assert 0 == _testcapi.run_in_subinterp("import libquiet; libquiet.install(drop='^sub')")
            vendor.err("sub has ended")
            vendor.err("line outer")
        vendor.err("noise")
        print([message.text for message in outer])
    """
    assert python(script) == ("['line outer']\n", "logged sub\nsub has ended\n")


def test_crash_shows_the_messages_of_nested_captures_in_order(python):
    script = """
        with libquiet.capture(match="1|3"), libquiet.capture(match="2"):
            for text in "123":
                vendor.err(text)
            os.abort()
    """
    assert python(script, status=-6) == ("", "1\n2\n3\n")


def test_forks_beside_printing_threads_lose_and_repeat_nothing(python):
    script = """
        library, done = ctypes.CDLL(vendor.__file__), threading.Event()

        def keep_printing():
            while not done.wait(0.0001):
                with libquiet.capture():
                    library.print_lines(20, 10)
                    ctypes.CDLL(None).fflush(None)

        threads = [threading.Thread(target=keep_printing) for _ in range(2)]
        with libquiet.capture(match="never"):
            for thread in threads:
                thread.start()
            print("buffered once")
            for _ in range(30):
                if os.fork() == 0:
                    with libquiet.capture() as messages:
                        vendor.err("child")
                    os._exit([message.text for message in messages] != ["child"])
                assert os.wait()[1] == 0
            done.set()
            for thread in threads:
                thread.join()
    """
    assert python(script, PYTHONWARNINGS="ignore") == ("buffered once\n", "")


def test_equal_captures_of_a_preset_that_counts_get_their_own_threads_lines(python):
    script = """
        together = threading.Barrier(2)

        def work(name):
            with libquiet.capture(match="^own", presets="floods") as messages:
                together.wait()
                vendor.err(f"own {name}")
                together.wait()
            os.write(1, b"%r\\n" % [message.text for message in messages])

        for name in "ab":
            threading.Thread(target=work, args=name).start()
    """
    assert sorted(python(script)[0].splitlines()) == ["['own a']", "['own b']"]


def test_stop_ends_a_start_and_never_a_with_statement(python):
    script = """
        block = libquiet.silence()
        block.start()
        with block:
            block.stop()
            block.stop()
            vendor.err("inside")
        vendor.err("after")
    """
    assert python(script) == ("", "after\n")


def test_context_that_ends_in_another_thread_leaves_that_threads_labels(python):
    script = """
        def finish():
            with libquiet.context(job="own"), libquiet.capture() as messages:
                block.stop()
                vendor.err("noise")
            print(messages[0].fields)

        block = libquiet.context(job="foreign")
        block.start()
        threading.Thread(target=finish).start()
    """
    assert python(script) == ("{'job': 'own'}\n", "")


def test_endless_recursion_through_blocks_raises_recursion_error(python):
    script = """
        def recurse():
            with libquiet.silence(), libquiet.capture():
                recurse()

        try:
            recurse()
        except RecursionError:
            vendor.err("after")
    """
    assert python(script) == ("", "after\n")


@pytest.mark.parametrize("call", ["flush", "uninstall"])
def test_signal_handler_inside_a_logging_call_does_not_wait_for_its_own_lock(python, call):
    script = f"""
        import signal, time
        begun = threading.Event()

        class Handler(logging.Handler):
            def filter(self, record):
                if record.msg == "native":
                    begun.set()
                return True

            def emit(self, record):
                if record.msg == "own":
                    vendor.err("native")
                    begun.wait()
                    signal.raise_signal(signal.SIGTERM)
                else:
                    time.sleep(0.05)
                    print(record.msg)

        signal.signal(signal.SIGTERM, lambda *_: libquiet.{call}())
        logger = logging.getLogger("vendor")
        logger.addHandler(Handler())
        libquiet.install(logger=logger)
        logger.warning("own")
    """
    assert python(script) == ("native\n", "")


def test_exit_from_a_signal_handler_is_not_lost_in_flush(python):
    script = """
        import signal
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(3))
        main, exiting = threading.get_ident(), threading.Event()

        def terminate(record):
            signal.pthread_kill(main, signal.SIGTERM)
            exiting.wait(60)

        logger = logging.getLogger("vendor")
        logger.addFilter(terminate)
        libquiet.install(logger=logger)
        try:
            vendor.err("noise")
            libquiet.flush()
        finally:
            exiting.set()
    """
    assert python(script, status=3) == ("", "")


def test_excepthook_that_exits_stops_no_later_record(python):
    script = """
        seen = threading.Semaphore(0)
        sys.excepthook = lambda *_: (seen.release(), sys.exit(1))
        logger = logging.getLogger("vendor")
        logger.addFilter(lambda record: 1 / 0)
        libquiet.install(logger=logger)
        for text in "ab":
            vendor.err(text)
            print(seen.acquire(timeout=60))
    """
    assert python(script) == ("True\nTrue\n", "")


def test_flush_in_the_middle_of_a_capture_does_not_wait_for_a_handler_that_captures(python):
    script = """
        logger = logging.getLogger("vendor")
        logger.addFilter(libquiet.capture(match="other")(lambda record: print(record.msg)))
        libquiet.install(logger=logger)

        def like_a_signal_handler(frame, event, _):
            if event == "call" and frame.f_code.co_name == "parse":
                vendor.err("logged")
                libquiet.flush()

        with libquiet.capture(match="noise"):
            vendor.err("noise")
            sys.setprofile(like_a_signal_handler)
        sys.setprofile(None)
    """
    assert python(script) == ("logged\n", "")
