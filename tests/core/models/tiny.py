"""Real architectures with a few random weights, saved as folders. They need no download.

`python -m tests.core.models.tiny KIND FOLDER` saves a Qwen-VL of realistic proportions, to time.
"""

import json
import sys
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

SPECIAL = [
    "<s>",
    "</s>",
    "<image>",
    "<fake_token_around_image>",
    "<global-img>",
    "<end_of_utterance>",
]
QWEN_TOKENS = ["<|vision_start|>", "<|image_pad|>", "<|vision_end|>", "<|video_pad|>"]
INTERN_TOKENS = {
    "start_image_token": "<img>",
    "end_image_token": "</img>",
    "context_image_token": "<image>",
    "video_token": "<video>",
}
THOUGHT_TOKENS = ["<think>", "</think>", "<|start|>", "<|channel|>", "<|message|>", "<|end|>"]
SPECIAL += [*QWEN_TOKENS, "<img>", "</img>", "<video>", *THOUGHT_TOKENS]
FAMILIES = ["qwen2_5_vl", "qwen3_vl", "internvl", "llava_onevision"]
WORDS = ["yes Yes no No", "Yes no", "No yes", "yes", "no", "Answer: A B C", "Is this a test of it?"]
CHAT = (
    "<s>{% for m in messages %}User: {% if m.content is string %}{{ m.content }}{% else %}"
    "{% for p in m.content %}{{ '<image>' if p.type == 'image' else p.text }}{% endfor %}"
    "{% endif %}<end_of_utterance>\n{% endfor %}Assistant:"
)
TEXT = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
    "initializer_range": 0.3,
}


def _tokenizer(**options):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(WORDS, trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>", pad_token="</s>", **options
    )


def _qwen(kind, text, large):
    vision = {"depth": 2, "hidden_size": 16, "intermediate_size": 32, "num_heads": 2}
    if large:
        # A quarter of the width of Qwen3-VL-2B, and all its layers.
        text |= {"hidden_size": 512, "intermediate_size": 1536, "num_hidden_layers": 28}
        text |= {"max_position_embeddings": 4096, "initializer_range": 0.02}
        vision = {"depth": 24, "hidden_size": 256, "intermediate_size": 1024, "num_heads": 4}
    head = text["hidden_size"] // text["num_attention_heads"]
    rope = {"rope_type": "default", "mrope_section": [head // 4, head // 8, head // 8]}
    patch = 16 if kind == "qwen3_vl" else 14
    vision |= {"out_hidden_size": text["hidden_size"], "patch_size": patch}
    if kind == "qwen3_vl":
        vision["deepstack_visual_indexes"], text["head_dim"] = [0], head
    names = ("vision_start", "image", "vision_end", "video")
    ids = {f"{n}_token_id": SPECIAL.index(t) for n, t in zip(names, QWEN_TOKENS, strict=True)}
    config = {"text_config": text | {"rope_parameters": rope}, "vision_config": vision, **ids}
    size = {"shortest_edge": 128**2, "longest_edge": 1024**2}
    return config, transformers.Qwen2VLImageProcessorPil(patch_size=patch, size=size), {}


def _tiled(kind, text):
    vision = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
    vision |= {"num_hidden_layers": 1, "image_size": 32, "patch_size": 8}
    config = {"text_config": text | {"model_type": "qwen2"}, "vision_config": vision}
    size = {"height": 32, "width": 32}
    if kind == "internvl":
        config |= {"image_token_id": SPECIAL.index("<image>"), "image_seq_length": 4}
        return config, transformers.GotOcr2ImageProcessorPil(size=size), {"image_seq_length": 4}
    vision |= {"model_type": "siglip_vision_model", "vision_use_head": False}
    grids = {"image_grid_pinpoints": [[32, 32], [32, 64], [64, 64]]}
    config |= grids | {"image_token_index": SPECIAL.index("<image>")}
    pictures = transformers.LlavaOnevisionImageProcessorPil(size=size, **grids)
    return config, pictures, {"num_image_tokens": 16, "vision_feature_select_strategy": "full"}


def _save_family(kind, folder, ids, large):
    """File by file, as on the hub: a whole processor cannot be built without torchvision."""
    qwen = kind.startswith("qwen")
    fields, pictures, own = _qwen(kind, TEXT | ids, large) if qwen else _tiled(kind, TEXT | ids)
    config = transformers.AutoConfig.for_model(kind, **fields)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    pictures.save_pretrained(folder)
    tokenizer = _tokenizer(extra_special_tokens=INTERN_TOKENS if kind == "internvl" else {})
    tokenizer.chat_template = CHAT.replace("<image>", "".join(QWEN_TOKENS[:3])) if qwen else CHAT
    tokenizer.save_pretrained(folder)
    (folder / "processor_config.json").write_text(json.dumps(own))
    return folder


def save_tiny(kind, folder, large=False):
    """`kind`: idefics3 or one of FAMILIES, llama, gpt2, mistral (sliding window) or t5."""
    torch.manual_seed(0)
    tokenizer = _tokenizer()
    ids = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}
    if kind in FAMILIES:
        return _save_family(kind, folder, ids, large)
    if kind == "idefics3":
        vision = {"hidden_size": 16, "intermediate_size": 32, "num_attention_heads": 2}
        config = transformers.Idefics3Config(
            vision_config=vision | {"num_hidden_layers": 1, "image_size": 32, "patch_size": 8},
            text_config=TEXT | ids | {"model_type": "llama"},
            image_token_id=SPECIAL.index("<image>"),
            pad_token_id=1,
            scale_factor=2,
        )
        model = transformers.Idefics3ForConditionalGeneration(config)
        pictures = transformers.Idefics3ImageProcessorPil(
            size={"longest_edge": 64}, max_image_size={"longest_edge": 32}
        )
        tokenizer = transformers.Idefics3Processor(pictures, tokenizer, 4, chat_template=CHAT)
    elif kind == "t5":
        sizes = {"d_model": 32, "d_ff": 64, "d_kv": 8, "num_layers": 1, "num_heads": 4}
        config = transformers.T5Config(**sizes, **ids, decoder_start_token_id=0)
        model = transformers.T5ForConditionalGeneration(config)
    elif kind == "gpt2":
        config = transformers.GPT2Config(
            n_embd=32, n_layer=2, n_head=4, initializer_range=0.3, **ids
        )
        model = transformers.GPT2LMHeadModel(config)
    else:
        window = {"sliding_window": 8} if kind == "mistral" else {}
        config = transformers.AutoConfig.for_model(kind, **TEXT, **ids, **window)
        model = transformers.AutoModelForCausalLM.from_config(config)
        tokenizer.chat_template = CHAT
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


if __name__ == "__main__":
    save_tiny(sys.argv[1], Path(sys.argv[2]), large=True)
