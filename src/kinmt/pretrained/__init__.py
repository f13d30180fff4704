"""Published Marian (OPUS-MT) and M2M100 (NLLB) models, as Hugging Face holds them."""
