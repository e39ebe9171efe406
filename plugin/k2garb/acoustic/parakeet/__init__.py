"""NVIDIA's Parakeet, run from its Hugging Face files with torch alone.

Importing transformers would take longer than loading these weights and recognising a command. The tests compare
every step here with transformers' own.
"""
