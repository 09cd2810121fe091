/* What each chat template in llama.cpp's source must come to. */
#ifndef ENGRAM_TESTS_REAL_TEMPLATES_H
#define ENGRAM_TESTS_REAL_TEMPLATES_H

#define CHATML "<|im_start|>assistant\n"
#define NO_THOUGHT "<think>\n\n</think>\n\n"
#define LLAMA3 "<|start_header_id|>assistant<|end_header_id|>\n\n"
#define DEEPSEEK "<｜Assistant｜>"
#define KIMI "<|im_assistant|>assistant<|im_middle|>"
#define GRANITE "<|start_of_role|>assistant<|end_of_role|>"

typedef struct {
    const char *name;
    const char *opening;        /* how its tokens' digest begins. Stored KV is named by them */
    const char *turn;           /* opens the reply */
    const char *without, *with; /* what follows that, by whether the model is to think */
    const char *request;        /* words that ask for thought, where the opening has any */
} real_template;

static const real_template real_templates[] = {
    {"Apertus-8B-Instruct", "7810bf95", "<|assistant_start|>", "", "", "Deliberation: enabled"},
    {"Apriel-1.6-15b-Thinker-fixed", "888fad30",
     "<|begin_assistant|>\nHere are my reasoning steps:\n", "[BEGIN FINAL RESPONSE]\n", ""},
    {"Bielik-11B-v3.0-Instruct", "4435024d", CHATML, "", "<think>\n"},
    {"ByteDance-Seed-OSS", "3ceda408", "<seed:bos>assistant\n", "<seed:think></seed:think>", ""},
    {"Cohere2MoE", "9b9c15a9", "<|CHATBOT_TOKEN|><|START_THINKING|>", "<|END_THINKING|>", ""},
    {"CohereForAI-c4ai-command-r7b-12-2024-tool_use", "bf026b70", "<|CHATBOT_TOKEN|>",
     "<|START_THINKING|><|END_THINKING|>", ""},
    {"deepseek-ai-DeepSeek-R1-Distill-Llama-8B", "294a817b", DEEPSEEK, NO_THOUGHT, "<think>\n"},
    {"deepseek-ai-DeepSeek-R1-Distill-Qwen-32B", "294a817b", DEEPSEEK, "<think>\n</think>",
     "<think>\n"},
    {"deepseek-ai-DeepSeek-V3.1", "294a817b", DEEPSEEK, "<think></think>", "<think>"},
    {"deepseek-ai-DeepSeek-V3.2", "294a817b", DEEPSEEK, "<think></think>", "<think>"},
    {"deepseek-ai-DeepSeek-V4", "294a817b", DEEPSEEK, "</think>", "<think>"},
    {"deepseek-ai-DeepSeek-V4-Flash-0731", "294a817b", DEEPSEEK, "</think>", "<think>"},
    {"fireworks-ai-llama-3-firefunction-v2", "185b4d32", LLAMA3, "", ""},
    {"GigaChat3-10B-A1.8B", "e105b875", "assistant<|role_sep|>\n", "", ""},
    {"GigaChat3.1-10B-A1.8B", "e105b875", "assistant<|role_sep|>\n", "", ""},
    {"GLM-4.6", "c8b7ea1a", "<|assistant|>", "\n<think></think>", ""},
    {"GLM-4.7-Flash", "e3022b11", "<|assistant|>", "</think>", "<think>"},
    {"google-gemma-2-2b-it", "8927fbe2", "<start_of_turn>model\n", "", ""},
    {"google-gemma-4-31B-it", "5f0db0f1", "<|turn>model\n", "<|channel>thought\n<channel|>", "",
     "<|think|>"},
    {"google-gemma-4-31B-it-interleaved", "5f0db0f1", "<|turn>model\n",
     "<|channel>thought\n<channel|>", "", "<|think|>"},
    {"HuggingFaceTB-SmolLM3-3B", "3dd9a421", CHATML, "<think>\n\n</think>\n", "", "Mode: /think"},
    {"ibm-granite-granite-3.3-2B-Instruct", "ce6d6bb1", GRANITE, "", "",
     "write down your thoughts"},
    {"ibm-granite-granite-4.0", "dee91b1d", GRANITE, "", ""},
    {"ibm-granite-granite-4.1", "65d31b23", GRANITE, "", ""},
    {"inclusionai-ling-3.0-flash", "4fcf5f68", "<role>ASSISTANT</role>\n", "<think></think>",
     "<think>", "thinking on"},
    {"Kimi-K2-Instruct", "d110604f", KIMI, "", ""},
    {"Kimi-K2-Thinking", "0911fedf", KIMI, NO_THOUGHT, ""},
    {"Kimi-K3", "a9809fae", "role=\"assistant\"<|sep|><|open|>think<|sep|>",
     "<|close|>think<|sep|><|open|>response<|sep|>", ""},
    {"LFM2-8B-A1B", "4435024d", CHATML, "", ""},
    {"LFM2.5-8B-A1B", "4435024d", CHATML, NO_THOUGHT, ""},
    {"LFM2.5-Instruct", "4435024d", CHATML, NO_THOUGHT, ""},
    {"llama-cpp-deepseek-r1", "294a817b", DEEPSEEK, NO_THOUGHT, "<think>\n"},
    {"llama-cpp-rwkv-world", "eb80b37a", "\n\nAssistant: ", "<think>\n</think>", "<think>"},
    {"meetkai-functionary-medium-v3.1", "155da462", LLAMA3, "", ""},
    {"meetkai-functionary-medium-v3.2", "4309648b", LLAMA3, ">>>all\n", ">>>all\n"},
    {"meta-llama-Llama-3.1-8B-Instruct", "00075763", LLAMA3, "", ""},
    {"meta-llama-Llama-3.2-3B-Instruct", "f5770a83", LLAMA3, "", ""},
    {"meta-llama-Llama-3.3-70B-Instruct", "00075763", LLAMA3, "", ""},
    {"microsoft-Phi-3.5-mini-instruct", "049c240a", "<|assistant|>\n", "", ""},
    {"MiMo-VL", "d2bbb8b7", CHATML, "", ""},
    {"MiniMax-M1", "7e96313d", "ai name=assistant\n", "", ""},
    {"MiniMax-M2", "50a4b618", "]~b]ai\n", NO_THOUGHT, "<think>\n"},
    {"MiniMax-M3", "e8381a6a", "]~b]ai\n", "</mm:think>", ""},
    {"Mistral-Small-3.2-24B-Instruct-2506", "cf22087a", "[/INST]", "", ""},
    {"mistralai-Ministral-3-14B-Reasoning-2512", "c915f949", "[/INST]", "[THINK][/THINK]", ""},
    {"mistralai-Mistral-Nemo-Instruct-2407", "ab525e04", "[/INST]", "", ""},
    {"moonshotai-Kimi-K2", "0a54e171", KIMI, "", ""},
    {"muse-glimmer", "66934509", "<|start|>assistant", " to=user<|message|>", ""},
    {"NousResearch-Hermes-2-Pro-Llama-3-8B-tool_use", "528f9360", CHATML, "", ""},
    {"NousResearch-Hermes-3-Llama-3.1-8B-tool_use", "528f9360", CHATML, "", ""},
    {"NVIDIA-Nemotron-3-Nano-30B-A3B-BF16", "164cc2ff", CHATML, "<think></think>", "<think>\n"},
    {"NVIDIA-Nemotron-Nano-v2", "5e191bd9", "<SPECIAL_11>Assistant\n", NO_THOUGHT, "<think>\n"},
    {"openai-gpt-oss-120b", "e0e9c9bb", "<|start|>assistant", "<|channel|>final<|message|>", ""},
    {"openbmb-MiniCPM5-1B", "4435024d", CHATML, NO_THOUGHT, "<think>\n"},
    {"poolside-Laguna-S-2.1", "ca4a13ed", "<assistant>", "</think>", "<think>"},
    {"poolside-Laguna-XS-2.1", "8a729f38", "<assistant>\n", "</think>", "<think>"},
    {"poolside-Laguna-XS.2", "9d95df58", "<assistant>\n", "</think>", "<think>"},
    {"Qwen-Qwen2.5-7B-Instruct", "5bc26d1b", CHATML, "", ""},
    {"Qwen-Qwen3-0.6B", "fff48f89", CHATML, NO_THOUGHT, ""},
    {"Qwen-QwQ-32B", "fff48f89", CHATML, "<think>\n</think>", "<think>\n"},
    {"Qwen3-Coder", "fff48f89", CHATML, "", ""},
    {"Qwen3.5-4B", "fff48f89", CHATML, NO_THOUGHT, "<think>\n"},
    {"Reka-Edge", "d2bb8fc7", "<sep>assistant:", "", " <think>\n"},
    {"Spark2.5", "3ebe5022", "<|Bot|>", "</think>", "<think>"},
    {"StepFun3.5-Flash", "4435024d", CHATML, NO_THOUGHT, "<think>\n"},
    {"tencent-Hy3", "28e764b9", "<｜hy_Assistant:opensource｜><think:opensource>",
     "</think:opensource>", "", "reasoning_effort:high"},
    {"unsloth-Apriel-1.5", "0773ee49", "<|assistant|>\n", "[BEGIN FINAL RESPONSE]\n", ""},
    {"unsloth-mistral-Devstral-Small-2507", "ff369aa1", "[/INST]", "", ""},
    {"upstage-Solar-Open-100B", "91dfbe7f", "<|begin|>assistant",
     "<|think|><|end|><|begin|>assistant<|content|>", ""},
};

/* It ends by telling the model to reply with a list of tool calls, whatever was asked. */
static const char only_for_tools[] = "CohereForAI-c4ai-command-r-plus-tool_use";

#endif
