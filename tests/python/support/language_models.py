"""Tiny language models that can chat, and Transformers' answers from them."""

import torch
import transformers

from tiny_models import make_tiny_model

# As Llama 3's does, it starts with a special token and strips the message. Like Qwen3, it can be told not to think.
CHAT_TEMPLATE = """{{ bos_token }}
{% for message in messages %}
    {% generation %}<|turn|>{{ message.role }}{% endgeneration %}

{{ message.content | trim }}{{ eos_token }}
{% endfor %}
{% if add_generation_prompt %}
<|turn|>assistant
{% if enable_thinking is defined and not enable_thinking %}
<think></think>
{% endif %}
{% endif %}"""


def make_language_model(folder, family="llama", chat_template=CHAT_TEMPLATE, words=(), **config):
    make_tiny_model(folder, family)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(["<|turn|>"], special_tokens=True)
    tokenizer.add_tokens(["<think>", "</think>", *words])
    tokenizer.chat_template = chat_template
    settings = {"vocab_size": len(tokenizer), "max_position_embeddings": 256, "initializer_range": 0.3} | config
    make_tiny_model(folder, family, auto_class=transformers.AutoModelForCausalLM, **settings)
    tokenizer.save_pretrained(folder)
    return folder


def chat_ids(tokenizer, text):
    message = [{"role": "user", "content": text}]
    return tokenizer.apply_chat_template(message, add_generation_prompt=True, enable_thinking=False)["input_ids"]


def answers(folder, prompts, words, chat=False):
    """For each prompt, the share of each word in the probability that the next token is one of them."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokens = [token for word in words for token in tokenizer.encode(word, add_special_tokens=False)]
    assert len(tokens) == len(words)
    rows = [chat_ids(tokenizer, prompt) if chat else tokenizer.encode(prompt) for prompt in prompts]
    with torch.no_grad():
        return torch.stack([model(torch.tensor([ids])).logits[0, -1, tokens] for ids in rows]).softmax(-1).numpy()
