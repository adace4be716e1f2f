import pytest

from nova_vad.embedding.embedder import Embedder
from nova_vad.embedding.lookup_cache import LookupCache
from nova_vad.store.directory import Store
from nova_vad.store.spec import EmbeddingSpec
from support.videos import write_video


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "clip.mp4", 40)


@pytest.fixture
def embedder(tmp_path, store, tiny_weights):
    """Return a factory of embedders with one store, and a lookup cache per project."""

    def make_embedder(project="first", weights=tiny_weights, **spec_fields):
        return Embedder(
            store,
            weights,
            EmbeddingSpec(**spec_fields),
            LookupCache(tmp_path / project),
            thread_count=2,
        )

    return make_embedder


@pytest.fixture
def embed(embedder):
    """Return a function that embeds one video and returns its entry's path."""

    def embed_video(video, *project, **options):
        entries, failures = embedder(*project, **options).embed({"video": video})
        assert not failures
        return entries["video"]

    return embed_video
