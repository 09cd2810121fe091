"""Real vocabularies, cut to their commonest tokens, with the markup of each family's template."""

from dataclasses import dataclass, field, replace
from functools import cache

import gguf
import numpy as np
from gguf import TokenType

from .upstream import read_tokenizer

COMMON_TOKENS = 4000  # a whole vocabulary takes longer to load than a test takes to run


@dataclass(frozen=True)
class Vocabulary:
    tokenizer: str
    tokens: list[str]
    types: list[int]
    scores: list[float] = field(default_factory=list)  # SentencePiece has these
    merges: list[str] = field(default_factory=list)  # ... and BPE these
    splitter: str = ""  # which of llama.cpp's rules cuts the text into words
    bos: str = ""  # by default, the tokenizer's usual one
    eos: str = "<|im_end|>"
    eot: str = ""
    add_bos: bool = False
    space_prefix: bool = True

    def plus(self, kind: TokenType, *names: str) -> "Vocabulary":
        return replace(
            self,
            tokens=[*self.tokens, *names],
            types=self.types + [kind.value] * len(names),
            scores=self.scores and self.scores + [0.0] * len(names),
        )

    def control(self, *names: str) -> "Vocabulary":
        return self.plus(TokenType.CONTROL, *names)

    def thinking(self) -> "Vocabulary":
        return self.plus(TokenType.USER_DEFINED, "<think>", "</think>")

    def unspoken(self) -> np.ndarray:
        """Marks the tokens that a model must never choose."""
        mask = np.isin(self.types, (TokenType.CONTROL, TokenType.UNKNOWN))
        if self.eot:
            mask[self.tokens.index(self.eot)] = True
        return mask

    def write(self, writer: gguf.GGUFWriter) -> None:
        writer.add_token_list(self.tokens)
        writer.add_token_types(self.types)
        if self.tokenizer != "bert":  # whose special tokens have their usual ids
            writer.add_eos_token_id(self.tokens.index(self.eos))
            writer.add_add_bos_token(self.add_bos)
        writer.add_tokenizer_model(self.tokenizer)
        if self.scores:
            writer.add_token_scores(self.scores)
        if self.splitter:
            writer.add_tokenizer_pre(self.splitter)
        if self.merges:
            writer.add_token_merges(self.merges)
        if self.bos:
            writer.add_bos_token_id(self.tokens.index(self.bos))
        if self.eot:
            writer.add_eot_token_id(self.tokens.index(self.eot))
        if not self.space_prefix:
            writer.add_add_space_prefix(False)


def is_letter(token: str) -> bool:
    """Single characters come last in SentencePiece, and every longer token is built from them."""
    return token == "▁" or (len(token) == 1 and token.isascii())


@cache
def sentence_pieces() -> Vocabulary:
    """Llama 2's, which Mistral and Phi-3 also build on."""
    whole = read_tokenizer("llama-spm")
    kept = [i for i, token in enumerate(whole["tokens"]) if i < COMMON_TOKENS or is_letter(token)]
    columns = ([whole[key][i] for i in kept] for key in ("tokens", "token_type", "scores"))
    return Vocabulary("llama", *columns, add_bos=True)


@cache
def byte_pairs() -> Vocabulary:
    """Qwen's. The 256 bytes come first, and then one token for each merge."""
    whole = read_tokenizer("qwen2")
    return Vocabulary(
        "gpt2",
        whole["tokens"][:COMMON_TOKENS],
        whole["token_type"][:COMMON_TOKENS],
        merges=whole["merges"][: COMMON_TOKENS - 256],
    )


@cache
def gemma_pieces() -> Vocabulary:
    """Gemma 4's, less the markup that lies between its first four tokens and its bytes."""
    whole = read_tokenizer("gemma-4", last="token_type")
    start = whole["tokens"].index("<0x00>")
    kept = [
        i
        for i, token in enumerate(whole["tokens"])
        if i < 4 or start <= i < COMMON_TOKENS or is_letter(token)
    ]
    columns = ([whole[key][i] for i in kept] for key in ("tokens", "token_type"))
    return Vocabulary("llama", *columns, bos="<bos>", eos="<eos>", add_bos=True, space_prefix=False)


def llama_vocabulary() -> Vocabulary:
    return sentence_pieces().control("<|im_start|>", "<|im_end|>")


def mistral_vocabulary() -> Vocabulary:
    return replace(sentence_pieces().control("[INST]", "[/INST]"), eos="</s>")


def phi_vocabulary() -> Vocabulary:
    markup = ("<|endoftext|>", "<|assistant|>", "<|system|>", "<|end|>", "<|user|>")
    return replace(sentence_pieces().control(*markup), eos="<|endoftext|>", add_bos=False)


def qwen_vocabulary(splitter: str = "qwen2") -> Vocabulary:
    cut = byte_pairs().control("<|endoftext|>", "<|im_start|>", "<|im_end|>").thinking()
    return replace(cut, splitter=splitter, bos="<|endoftext|>")


def deepseek_vocabulary() -> Vocabulary:
    bos, eos = "<｜begin▁of▁sentence｜>", "<｜end▁of▁sentence｜>"
    cut = (
        byte_pairs().control(bos, eos).plus(TokenType.USER_DEFINED, "<｜User｜>", "<｜Assistant｜>")
    )
    return replace(cut.thinking(), splitter="deepseek-v3", bos=bos, eos=eos, add_bos=True)


def granite_vocabulary() -> Vocabulary:
    end = "<|end_of_text|>"
    cut = byte_pairs().control(end, "<|start_of_role|>", "<|end_of_role|>")
    return replace(cut, splitter="dbrx", bos=end, eos=end)


def lfm_vocabulary() -> Vocabulary:
    cut = byte_pairs().control("<|startoftext|>", "<|im_start|>", "<|im_end|>")
    return replace(cut, splitter="lfm2", bos="<|startoftext|>", add_bos=True)


def gemma2_vocabulary() -> Vocabulary:
    cut = gemma_pieces().control("<start_of_turn>", "<end_of_turn>")
    return replace(cut, scores=[-float(rank) for rank in range(len(cut.tokens))])


def gemma4_vocabulary() -> Vocabulary:
    """BPE over SentencePiece's tokens: any two that make a third may merge."""
    pieces = gemma_pieces()
    known = set(pieces.tokens)
    halves = ((token[:i], token[i:]) for token in pieces.tokens for i in range(1, len(token)))
    merges = [f"{left} {right}" for left, right in halves if left in known and right in known]
    cut = pieces.control("<|turn>", "<turn|>", "<|think|>")
    cut = cut.plus(TokenType.USER_DEFINED, "<|channel>", "<channel|>")
    return replace(cut, tokenizer="gemma4", merges=merges)


def rwkv_vocabulary() -> Vocabulary:
    """Llama's words for RWKV's tokenizer, which takes the longest match among escaped bytes."""
    pieces = sentence_pieces()
    words = (
        token.replace("▁", " ").encode()
        for token, kind in zip(pieces.tokens, pieces.types, strict=True)
        if kind == TokenType.NORMAL
    )
    spellings = dict.fromkeys([*(bytes([byte]) for byte in range(256)), b"\n\n", *words])
    empty = Vocabulary("rwkv", [], [], bos="<s>", eos="<s>", eot=r"\n\n")
    return empty.control("<s>").plus(TokenType.NORMAL, *(repr(each)[2:-1] for each in spellings))


@cache
def bert_vocabulary() -> Vocabulary:
    """Single characters come first. Those that continue a word are scattered among the rest."""
    whole = read_tokenizer("bert-bge")
    kept = [i for i, token in enumerate(whole["tokens"]) if i < COMMON_TOKENS or len(token) == 1]
    return Vocabulary("bert", *([whole[key][i] for i in kept] for key in ("tokens", "token_type")))
