"""What changed between two versions: a merge of two sorted streams of documents."""
