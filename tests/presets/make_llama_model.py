"""Writes tiny.gguf: a two-layer llama with random weights and a vocabulary of bytes."""

import gguf
import numpy

WIDTH = 64
LAYERS = 2
random = numpy.random.default_rng(1)

tokens = [b"<unk>", b"<s>", b"</s>", b"<|im_end|>"] + [b"<0x%02X>" % byte for byte in range(256)]
types = [gguf.TokenType.UNKNOWN] + [gguf.TokenType.CONTROL] * 3 + [gguf.TokenType.BYTE] * 256

model = gguf.GGUFWriter("tiny.gguf", "llama")
model.add_name("tiny")
model.add_context_length(1024)
model.add_embedding_length(WIDTH)
model.add_block_count(LAYERS)
model.add_feed_forward_length(WIDTH)
model.add_head_count(2)
model.add_layer_norm_rms_eps(1e-5)
model.add_tokenizer_model("llama")
model.add_token_list(tokens)
model.add_token_scores([0.0] * len(tokens))
model.add_token_types(types)
model.add_chat_template("{% for message in messages %}\n{{ message.content }}\n{% endfor %}")


def add(name, *shape):
    model.add_tensor(f"{name}.weight", random.normal(size=shape).astype(numpy.float32))


add("token_embd", len(tokens), WIDTH)
add("output_norm", WIDTH)
add("output", len(tokens), WIDTH)
for layer in range(LAYERS):
    for norm in ("attn_norm", "ffn_norm"):
        add(f"blk.{layer}.{norm}", WIDTH)
    for matrix in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        add(f"blk.{layer}.{matrix}", WIDTH, WIDTH)

model.write_header_to_file()
model.write_kv_data_to_file()
model.write_tensors_to_file()
model.close()
