"""A batch of documents to terms, sparse rows or embeddings. Knows nothing of labels or files."""
