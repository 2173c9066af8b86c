"""Write the small chat model that the tests serve with llama.cpp, as a GGUF file at the path given."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def fetched(name):
    return Path(hf_hub_download(MODEL, name))


def tensors():
    """The file holds bfloat16, which is the upper half of a float32."""
    data = fetched("model.safetensors").read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            halves = np.frombuffer(data[start + first : start + last], "<u2")
            yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, config):
    tokenizer = json.loads(fetched("tokenizer.json").read_bytes())
    ids, special = tokenizer["model"]["vocab"], {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(json.loads(fetched("tokenizer_config.json").read_bytes())["chat_template"])


def add_weights(writer, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head = config["hidden_size"] // config["num_attention_heads"]
    for name, weights in tensors():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows of a head; the checkpoint pairs its two halves.
            weights = weights.reshape(-1, 2, head // 2, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        stored = weights.astype(np.float16) if weights.ndim > 1 else weights
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), stored)


def main(path):
    config, partial = json.loads(fetched("config.json").read_bytes()), path.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, "llama")
    for add in (add_shape, add_tokenizer, add_weights):
        add(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.replace(path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
