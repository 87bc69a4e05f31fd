"""The kernel SVM's dual, solved by Cortes & Vapnik's chunking with SMO inside each chunk."""
