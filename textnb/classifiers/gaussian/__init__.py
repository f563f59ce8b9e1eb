"""LDA, QDA, Gaussian Naive Bayes and nearest centroid. Start at `lda_qda.py`."""
