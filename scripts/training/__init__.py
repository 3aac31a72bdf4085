"""What the fine-tuning and upload scripts share."""
