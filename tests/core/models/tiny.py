"""Real architectures with a few random weights, saved as folders. They need no download."""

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


def _tokenizer():
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(WORDS, trainer)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, bos_token="<s>", eos_token="</s>", pad_token="</s>"
    )


def save_tiny(kind, folder):
    """`kind`: idefics3 (sees pictures), llama, gpt2, mistral (sliding window) or t5."""
    torch.manual_seed(0)
    tokenizer = _tokenizer()
    ids = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 1, "pad_token_id": 1}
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
