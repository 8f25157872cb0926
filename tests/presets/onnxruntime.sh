# shellcheck shell=sh
# conda: onnxruntime=1.24.2=*cpu onnx
cat >infer.py <<'END'
import sys, numpy, onnx, onnxruntime
from onnx import helper
def value(name, size):
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [size])
def weight(name):
    return onnx.numpy_helper.from_array(numpy.ones(1, "f"), name)
graph = helper.make_graph(
    [helper.make_node("Sum", ["a", "b", "w"], ["y"])], "sum",
    [value("a", "n"), value("b", "m"), value("w", 1)], [value("y", 1)], [weight("w"), weight("unused")])
model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 2
options.add_session_config_entry("session.intra_op_thread_affinities", "900")
session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=sys.argv[2:])
session.run(None, {"a": numpy.ones(3, "f"), "b": numpy.ones(int(sys.argv[1]), "f")})
END

run python infer.py 3 CPUExecutionProvider
hidden onnxruntime-unused-initializer onnxruntime-initializer-input onnxruntime-affinity
hidden onnxruntime-output-shape
only

run python infer.py 2 CUDAExecutionProvider
shown "is not in available provider names" "[E:onnxruntime:, sequential_executor.cc"
