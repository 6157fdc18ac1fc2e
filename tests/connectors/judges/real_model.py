"""llama.cpp on loopback, serving SmolLM2-135M: enough to test the protocol, and no good as a judge."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

from tests.harness import MissingProgram, free_port, wait_for
from tests.real_engines import PROGRAMS

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
HOME = PROGRAMS / "llama"
INSTALL = ".ci/conda-install llama 'llama.cpp=9222=cpu*'"


@contextmanager
def model_server(folder, key):
    program, weights, port = HOME / "bin/llama-server", HOME / "smollm2.gguf", free_port()
    if not program.exists():
        raise MissingProgram(f"llama.cpp is not installed. Run: {INSTALL}")
    if not weights.exists():
        _convert(unfinished := weights.with_suffix(".part"))
        unfinished.rename(weights)
    command = [program, "--model", weights, "--host", "127.0.0.1", "--port", str(port), "--api-key", key]
    command += ["--threads", "1", "--ctx-size", "2048", "--parallel", "2", "--no-warmup"]
    with (
        (folder / "llama.log").open("wb") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as server,
    ):

        def ready():
            assert server.poll() is None, (folder / "llama.log").read_text()[-3000:]
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success

        try:
            wait_for(ready, "llama.cpp")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _convert(path):
    """The model is published as safetensors, and llama.cpp's own converter would need PyTorch."""
    import gguf
    from gguf.utility import SafetensorsLocal
    from huggingface_hub import snapshot_download

    source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"]))
    config = json.loads((source / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((source / "tokenizer.json").read_text())
    tokens = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with SafetensorsLocal(source / "model.safetensors") as tensors:
        for name, tensor in tensors.items():
            values = gguf.dequantize(tensor.mmap_bytes(), gguf.GGMLQuantizationType.BF16).reshape(
                tensor.shape
            )
            if count := heads.get(name.split(".")[-2]):
                # llama.cpp interleaves the two halves of each head that rotate together.
                values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
            packed = gguf.quantize(np.ascontiguousarray(values), kind)
            writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), packed, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
