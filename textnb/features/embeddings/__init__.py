"""Records as dense rows: LSA, pretrained sentence embeddings, or given vectors. Start at `embedding.py`."""
