# shellcheck shell=sh
# conda: grpcio=1.71
cat >serve.py <<'END'
import concurrent.futures, contextlib, os, subprocess, threading, time, grpc
server = grpc.server(concurrent.futures.ThreadPoolExecutor(1))
address = "127.0.0.1:%d" % server.add_insecure_port("127.0.0.1:0")
server.start()
with contextlib.suppress(grpc.RpcError):
    grpc.secure_channel(address, grpc.ssl_channel_credentials()).unary_unary("/a/B")(b"", timeout=5)
os._exit(0)
END
# The fork handler, while another thread is inside gRPC. This build does not register it itself.
cat >fork.py <<'END'
import ctypes, os, sys, threading
grpc = ctypes.CDLL(sys.prefix + "/lib/libgrpc.so")
grpc.grpc_init()
grpc.grpc_completion_queue_create_for_next.restype = ctypes.c_void_p
class Time(ctypes.Structure):
    _fields_ = [("seconds", ctypes.c_int64), ("nanoseconds", ctypes.c_int32), ("clock", ctypes.c_int)]
class Event(ctypes.Structure):
    _fields_ = [("type", ctypes.c_int), ("success", ctypes.c_int), ("tag", ctypes.c_void_p)]
grpc.grpc_completion_queue_next.restype = Event
queue = ctypes.c_void_p(grpc.grpc_completion_queue_create_for_next(None))
waiter = threading.Thread(target=grpc.grpc_completion_queue_next, args=[queue, Time(30, 0, 3), None])
waiter.start()
waiter.join(1)
for _ in range(3):
    grpc._Z12grpc_preforkv()
os._exit(0)
END

run python serve.py
hidden absl-preamble
shown "Handshake failed with error SSL_ERROR_SSL"

run env GRPC_ENABLE_FORK_SUPPORT=1 GRPC_VERBOSITY=info timeout 60 python fork.py
hidden absl-grpc-fork
shown "skipping fork() handlers"
