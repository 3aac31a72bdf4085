"""A language model behind a server: llama.cpp's, vLLM, or any other that speaks OpenAI's protocol."""
