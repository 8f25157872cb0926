# shellcheck shell=sh
# conda: pytorch-cpu=2.10.0
# apt: qemu-user
cat >train.py <<'END'
import sys, torch
torch.distributed.init_process_group("gloo", "tcp://127.0.0.1:29500", rank=int(sys.argv[1]), world_size=2)
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(2, 2), find_unused_parameters=True)
model(torch.ones(2)).sum().backward()
torch.distributed.destroy_process_group()
END
cat >unreachable.py <<'END'
import datetime, torch
torch.distributed.TCPStore("127.0.0.1", 29501, timeout=datetime.timedelta(seconds=1))
END
cat >convolve.py <<'END'
import torch
torch.backends.mkldnn.enabled = False
torch.conv2d(torch.ones(16, 3, 8, 8), torch.ones(3, 3, 3, 3))
END

run env GLOO_SOCKET_IFNAME=lo sh -c 'python train.py 1 & python train.py 0; wait'
hidden pytorch-gloo-connected pytorch-client-hostname pytorch-unused-parameters
only

# NNPACK needs AVX2, which this processor lacks.
run qemu-x86_64 -cpu Nehalem "$(command -v python)" convolve.py
hidden pytorch-nnpack

run python unreachable.py
shown "[c10d] The client socket has timed out"
