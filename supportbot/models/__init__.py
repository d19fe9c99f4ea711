"""Finds, loads and runs the encoder and the two language models. Only workers and commands import torch."""
