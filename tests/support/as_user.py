"""Embed videos as another Unix user: as_user.py UID GID WEIGHTS STORE LOOKUP_CACHE VIDEO..."""

import json
import os
import sys
import tempfile
from pathlib import Path

from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.encoder.weights import read_weights
from nova_vad.errors import NovaError
from nova_vad.store.directory import Store
from nova_vad.store.spec import EmbeddingSpec

user, group = map(int, sys.argv[1:3])
weights, store, cache_directory, *paths = map(Path, sys.argv[3:])
videos = {path.stem: path for path in paths}

# That user may not be able to read this Python installation, so a first run imports everything.
with tempfile.TemporaryDirectory() as temporary_store:
    embedder = Embedder(
        Store(Path(temporary_store)),
        read_weights(weights),
        EmbeddingSpec(),
        LookupCache(cache_directory),
        1,
    )
    embedder.embed(videos)
for path in [cache_directory, *cache_directory.iterdir()]:
    os.chown(path, user, user)

os.setgroups([group])
os.setgid(user)
os.setuid(user)
os.umask(0o077)
embedder.store = Store(store)
try:
    print(json.dumps(embedder.embed(videos)[0], default=str))
except NovaError as error:
    print(json.dumps({"error": str(error)}))
