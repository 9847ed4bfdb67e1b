"""From the sources that a user names to batches of documents with labels. In the order of the work:

corpus, walk, trees/     list the files of folders, URLs and corpus.toml
layouts/                 says what those files are to each other: shards, sidecars, descriptions
reading, archives        cut files into blocks, which several tasks can take in turn
formats/, wikitext/      read a block's records
candidates, content      choose the fields that are content, and give their bytes
labelling/               turns the other fields into label columns
"""
